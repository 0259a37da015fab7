package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/source/picture"
)

// Resolve returns the text that ref names: several excerpts if it is a symbol with
// several declarations. A symbol may also be looked up in a directory or a dependency.
// A directory alone gives a [*DirError].
func (f *Files) Resolve(ctx context.Context, ref string) ([]Excerpt, error) {
	if scheme := f.scheme(ref); scheme != nil {
		return scheme(ctx, ref)
	}
	v := f.view(ctx)
	r, err := v.parse(ref)
	if err != nil {
		return nil, err
	}
	p, err := v.findAnywhere(r.Path)
	if err != nil {
		return nil, err
	}
	if !p.dir && picture.IsNamed(p.name) {
		image, err := p.image()
		if err != nil {
			return nil, err
		}
		return []Excerpt{{Path: p.name, Image: &image}}, nil
	}
	if p.dir && r.Symbol != "" {
		return v.symbolInDirectory(p, r.Symbol)
	}
	doc, err := p.read()
	if err != nil {
		return nil, err
	}
	return v.part(doc, r)
}

// Image returns the picture at a path.
func (f *Files) Image(ctx context.Context, path string) (event.Image, error) {
	p, err := f.view(ctx).findAnywhere(path)
	if err != nil {
		return event.Image{}, err
	}
	return p.image()
}

// part returns what a ref names in a document.
func (v *view) part(doc *document, r Ref) ([]Excerpt, error) {
	if r.Symbol != "" {
		return v.symbol(doc, r.Symbol)
	}
	return doc.span(r)
}

// Outline returns one line for each declaration of a file, with its line range,
// or "" if the file's language has no outline.
func (f *Files) Outline(ctx context.Context, path string) (string, error) {
	v := f.view(ctx)
	p, err := v.find(path)
	if err != nil {
		return "", err
	}
	doc, err := p.read()
	if err != nil {
		return "", err
	}
	return v.outline(doc).String(), ctx.Err()
}

func (v *view) outline(doc *document) *outline.File {
	return outline.Parse(v.ctx, doc.name, doc.text)
}

// parse lets a file whose name holds a colon or # win over the ref that it looks like.
func (v *view) parse(ref string) (Ref, error) {
	r, err := ParseRef(ref)
	for _, end := range []int{len(ref), strings.LastIndexAny(ref, ":#")} {
		if end <= 0 || ref[:end] == r.Path || !strings.ContainsAny(ref[:end], ":#") || strings.HasPrefix(ref, depPrefix) {
			continue
		}
		if _, err := v.locate(ref[:end]); err == nil {
			r, err = ParseRef("plain.name" + ref[end:])
			r.Path = ref[:end]
			return r, err
		}
	}
	return r, err
}

// find is locate, with a suggestion for a name that does not exist.
func (v *view) find(name string) (place, error) {
	p, err := v.locate(name)
	if errors.Is(err, fs.ErrNotExist) {
		name, _ = v.normal(name)
		if near := v.nearPaths(name); len(near) > 0 {
			err = fmt.Errorf("%w; did you mean %s?", err, strings.Join(near, " or "))
		}
	}
	return p, err
}

// nearPaths suggests paths: first one that differs in letter case, then the same name elsewhere, then a similar
// spelling or another extension.
func (v *view) nearPaths(name string) []string {
	var files []string
	if isOwn(name) && !v.installed.MayBeDependency(name) {
		files, _ = v.list()
	}
	var sameName []string
	base := path.Base(name)
	for _, file := range files {
		if file == name {
			continue // deleted, but still tracked
		}
		if strings.EqualFold(file, name) {
			return []string{file}
		}
		if strings.EqualFold(path.Base(file), base) {
			sameName = append(sameName, file)
		}
	}
	corrected := v.correctPath(name)
	if corrected != "" && (len(sameName) == 0 || slices.Contains(sameName, corrected)) {
		return []string{corrected}
	}
	slices.SortStableFunc(sameName, func(a, b string) int { return sharedParts(b, name) - sharedParts(a, name) })
	near := sameName[:min(len(sameName), 3)]
	if corrected != "" {
		near = append(near, corrected)
	}
	return near
}

func sharedParts(a, b string) int {
	parts, n := strings.Split(b, "/"), 0
	for part := range strings.SplitSeq(a, "/") {
		if slices.Contains(parts, part) {
			n++
		}
	}
	return n
}

// correctPath replaces each part of a path that does not exist with the nearest that does, or returns "".
func (v *view) correctPath(name string) string {
	if _, err := v.locate(name); !errors.Is(err, fs.ErrNotExist) {
		return name
	}
	if name == "." || strings.Count(name, "/") > 40 {
		return ""
	}
	parent := v.correctPath(path.Dir(name))
	dir, err := v.locate(parent)
	if parent == "" || err != nil {
		return ""
	}
	entries, _ := dir.entries()
	base := path.Base(name)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	near := text.Nearest(base, names)
	if i := slices.IndexFunc(names, func(n string) bool { return stem(n) == stem(base) }); i >= 0 && !strings.EqualFold(near, base) {
		near = names[i]
	}
	if near == "" || path.Join(parent, near) == name {
		return ""
	}
	return path.Join(parent, near)
}

func stem(name string) string {
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}
