package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// asStored returns the versions that git add would make of the chosen regular files. Their objects go to bungyo's store.
func (r *Repo) asStored(ctx context.Context, files []file, chosen pathSet) (map[string]version, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f file) bool { return !chosen.has(f.path) || !f.mode().regular() })
	var quoted strings.Builder
	for _, f := range files {
		fmt.Fprintf(&quoted, "\"%s\"\n", pathEscaper.Replace(f.path))
	}
	ids, err := r.storing().feed(ctx, strings.NewReader(quoted.String()), "hash-object", "-w", "--stdin-paths")
	if err != nil {
		return nil, fmt.Errorf("git could not add a changed file as it is; mend the file, or its filter or encoding: %w", err)
	}
	versions := map[string]version{}
	for i, id := range strings.Fields(ids) {
		versions[files[i].path] = version{files[i].mode(), id}
	}
	return versions, nil
}

// inOneForm returns a snapshot with the old version of each delta, and with the working or staged versions.
// All come from git's own form, so what git converts by itself is no change of the user's.
func (r *Repo) inOneForm(ctx context.Context, snapshot Tree, deltas []delta, working, staged map[string]version) (span Span, err error) {
	old := map[string]version{}
	for _, d := range deltas {
		if !old[d.Path].exists() { // a file that has only left the index is listed again, as untracked
			old[d.Path] = d.From
		}
	}
	from, storedWithCRLF, err := r.withVersions(ctx, snapshot, old)
	if err != nil {
		return span, err
	}
	for _, name := range storedWithCRLF { // git add leaves their line endings, though git hash-object does not
		delete(working, name)
	}
	maps.Copy(working, staged)
	to, _, err := r.withVersions(ctx, snapshot, working)
	return Span{From: from, To: to}, err
}

// withVersions returns a tree with these versions from git, and those of them that have CRLF. One that has
// a filter or a working-tree-encoding is put there as git would check it out, which is the form that people read.
func (r *Repo) withVersions(ctx context.Context, base Tree, versions map[string]version) (tree Tree, withCRLF []string, err error) {
	var names, ids []string
	for name, v := range versions {
		if v.exists() {
			names = append(names, name)
			ids = append(ids, v.ID)
		}
	}
	converted := r.converted(ctx, names)
	user := r.user.withEnv(fmt.Sprintf(`GIT_ALTERNATE_OBJECT_DIRECTORIES="%s"`, pathEscaper.Replace(filepath.Join(r.store.path, "objects"))))
	tree, err = r.store.edit(ctx, base, len(versions), func(e editor) error {
		for name := range versions {
			e.remove(name)
		}
		return user.blobs(ctx, ids, func(i int, blob io.Reader) error {
			name, v := names[i], versions[names[i]]
			if converted.has(name) && v.Mode.regular() {
				content, err := user.run(ctx, "cat-file", "--filters", "--path="+name, v.ID)
				return cmp.Or(err, e.put(name, v.Mode, []byte(content)))
			}
			content, err := io.ReadAll(blob)
			if bytes.Contains(content, []byte("\r\n")) {
				withCRLF = append(withCRLF, name)
			}
			return cmp.Or(err, e.put(name, v.Mode, content))
		})
	})
	return tree, withCRLF, err
}
