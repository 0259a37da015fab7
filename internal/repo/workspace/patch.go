package workspace

import (
	"context"
	"maps"
	"slices"
)

// Patch returns the change as a patch for git apply at the top of the checkout.
func (r *Repo) Patch(ctx context.Context, from, to Tree) ([]byte, error) {
	deltas, err := r.store.deltas(ctx, from, to)
	if err != nil {
		return nil, err
	}
	converted := r.converted(ctx, deltaPaths(deltas))
	var before, after []delta
	for _, d := range deltas {
		if converted.has(d.Path) {
			before = append(before, delta{Path: d.Path, To: r.cleaned(ctx, d.Path, d.From)})
			after = append(after, delta{Path: d.Path, To: r.cleaned(ctx, d.Path, d.To)})
		}
	}
	if from, err = r.store.apply(ctx, from, before); err != nil {
		return nil, err
	}
	if to, err = r.store.apply(ctx, to, after); err != nil {
		return nil, err
	}
	out, err := r.store.diffTree(ctx, from, to, "--patch", "--binary")
	return []byte(out), err
}

// converted returns the paths whose content git changes, in more than line endings, before it applies a patch.
func (r *Repo) converted(ctx context.Context, paths []string) pathSet {
	return newPathSet(slices.Collect(maps.Keys(r.attributes(ctx, paths, "filter", "ident", "working-tree-encoding"))))
}

// storing returns the user's git, with its conversions, set to write its objects to bungyo's store.
func (r *Repo) storing() git {
	return r.user.withFlags("-c", "core.safecrlf=false").withEnv("GIT_OBJECT_DIRECTORY=" + r.store.objects())
}

// cleaned returns a version as the user's git would store it. If a filter fails, it keeps the plain bytes.
func (r *Repo) cleaned(ctx context.Context, name string, v version) version {
	if !v.Mode.regular() {
		return v
	}
	cleaned, err := r.store.git.copyTo(ctx, r.storing(), v, "--path="+name)
	if err != nil {
		return v
	}
	return cleaned
}
