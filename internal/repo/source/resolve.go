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
	doc, err := f.view(ctx).load(path)
	if err != nil {
		return "", err
	}
	return doc.outline(ctx).String(), ctx.Err()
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

// nearPaths suggests the repository's files that have the same name but for its letter case, extension or directory.
// The most alike come first. Failing those, it suggests a similar name in the same directory.
func (v *view) nearPaths(name string) (near []string) {
	if isOwn(name) && !v.installed.MayBeDependency(name) {
		files, _ := v.list() // only for a hint
		wanted := stem(path.Base(name))
		near = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return file == name || !strings.EqualFold(stem(path.Base(file)), wanted)
		})
		slices.SortStableFunc(near, func(a, b string) int { return sharedParts(b, name) - sharedParts(a, name) })
	}
	dir, err := v.locate(path.Dir(name))
	if len(near) > 0 || err != nil {
		return near[:min(len(near), 3)]
	}
	names, _ := dir.names() // only for a hint
	if similar := text.Nearest(path.Base(name), names); similar != "" && similar != path.Base(name) {
		return []string{path.Join(dir.name, similar)}
	}
	return nil
}

func sharedParts(a, b string) int {
	parts := strings.Split(b, "/")
	return len(slices.DeleteFunc(strings.Split(a, "/"), func(part string) bool { return !slices.Contains(parts, part) }))
}

func stem(name string) string {
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}
