package source

import (
	"path"
	"strings"
	"sync"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/source/outline"
)

// How many imports and re-exports a name is followed through.
const maxHops = 6

// An index follows names to their declarations. It reads and parses a file at most once,
// and parses it only if its text could hold the answer. It is safe for concurrent use.
type index struct {
	view  *view
	files []string // sorted
	memo  sync.Map
}

// A declaration is one in a file.
type declaration struct {
	doc parsed
	*outline.Decl
}

// A referent is what a name stands for: declarations, or a module.
type referent struct {
	decls  []declaration
	module module
}

// A module is a set of files whose declarations share a qualifier.
type module struct {
	files       []string
	dir         string // where its submodules are, in Python and Rust
	javaPackage string // instead of files: it may be spread over directories
}

func (r referent) found() bool { return r.decls != nil || r.module.files != nil || r.module.dir != "" }

// A memoKey names a result. What computes it must not ask for the same key.
type memoKey struct{ kind, a, b string }

// text returns an empty document for a file that cannot be read.
func (x *index) text(file string) *document {
	return lazy.Once(&x.memo, memoKey{kind: "text", a: file}, func() *document {
		doc, err := x.view.load(file)
		if err != nil {
			return &document{name: file, starts: []int{0}}
		}
		return doc
	})
}

func (x *index) parsed(file string) parsed {
	return lazy.Once(&x.memo, memoKey{kind: "parsed", a: file}, func() parsed { return parsed{x.text(file), x.view.outline(x.text(file))} })
}

// declared returns the declarations of name in files that keep accepts.
func (x *index) declared(files []string, name string, keep func(*outline.Decl) bool) []declaration {
	var found []declaration
	for _, file := range files {
		if x.view.ctx.Err() != nil || !x.candidates(file)[name] {
			continue
		}
		doc := x.parsed(file)
		for i := range doc.outline.Decls {
			if d := &doc.outline.Decls[i]; d.Name == name && d.Kind != outline.Block && keep(d) {
				found = append(found, declaration{doc, d})
			}
		}
	}
	return found
}

// candidates returns a set that holds every name that a file declares, and few others.
func (x *index) candidates(file string) map[string]bool {
	return lazy.Once(&x.memo, memoKey{kind: "candidates", a: file}, func() map[string]bool {
		return outline.Candidates(file, x.text(file).text)
	})
}

// topLevel returns the declarations of name in files that are not members of a type.
func (x *index) topLevel(files []string, name string) []declaration {
	return x.declared(files, name, func(d *outline.Decl) bool { return !d.Member })
}

// members returns the declarations of name in a type.
func (x *index) members(owner declaration, name string) []declaration {
	files := []string{owner.doc.name}
	if owner.doc.outline.Language == outline.Go {
		files = x.goPackage(path.Dir(owner.doc.name), false).files
	}
	return x.declared(files, name, func(d *outline.Decl) bool {
		return d.Member && (d.Owner == owner.Name || strings.HasSuffix(d.Owner, "."+owner.Name))
	})
}

// chain returns the declarations along a.b.c as it is used in file.
func (x *index) chain(file string, names []string) []declaration {
	var found []declaration
	r := x.lookup(file, names[0], maxHops)
	for _, name := range names[1:] {
		found = append(found, r.decls...)
		next := x.within(r, name, maxHops)
		if !r.found() && outline.LanguageOf(file) == outline.C {
			next = x.lookup(file, name, maxHops) // the qualifier may be a namespace
		}
		r = next
	}
	if r.decls == nil && outline.LanguageOf(file) == outline.JavaScript {
		r = x.within(r, "default", maxHops) // what require returns
	}
	return append(found, r.decls...)
}

// within returns what name stands for after r and a dot.
func (x *index) within(r referent, name string, hops int) referent {
	if r.decls != nil {
		return referent{decls: x.members(r.decls[0], name)}
	}
	if r.module.javaPackage != "" {
		return x.javaClass("", r.module.javaPackage, name)
	}
	if len(r.module.files) != 1 || outline.LanguageOf(r.module.files[0]) == outline.Go {
		if decls := x.topLevel(r.module.files, name); decls != nil {
			return referent{decls: decls}
		}
		return referent{module: x.submodule(r.module, name)}
	}
	if sub := x.submodule(r.module, name); sub.files != nil && !x.candidates(r.module.files[0])[name] {
		return referent{module: sub}
	}
	if found := x.lookup(r.module.files[0], name, hops); found.found() {
		return found
	}
	return referent{module: x.submodule(r.module, name)}
}

// lookup returns what name stands for in file.
func (x *index) lookup(file, name string, hops int) referent {
	if hops == 0 || x.view.ctx.Err() != nil {
		return referent{}
	}
	// Fewer hops are left at each step, so a cycle of imports never waits for itself.
	return lazy.Once(&x.memo, memoKey{string(rune('0' + hops)), file, name}, func() referent {
		if decls := x.topLevel([]string{file}, name); decls != nil {
			return referent{decls: decls}
		}
		if r := x.imported(file, name, hops-1); r.found() {
			return r
		}
		return x.implied(file, name)
	})
}

// imported follows the import that binds name, or else those that bring in everything.
func (x *index) imported(file, name string, hops int) referent {
	text := x.text(file).text
	mayImport := name == "default" || strings.Contains(text, name) || outline.MayImportAll(file, text)
	if !mayImport || outline.LanguageOf(file) == outline.C {
		return referent{}
	}
	imports := x.parsed(file).outline.Imports
	for _, imp := range imports {
		if imp.Name == outline.All || !binds(file, imp, name) {
			continue
		}
		r := x.target(file, imp, hops)
		if imp.Name != "" {
			r = x.within(r, imp.Name, hops)
		}
		if r.found() {
			return r
		}
	}
	for _, imp := range imports {
		if imp.Name != outline.All {
			continue
		}
		if r := x.within(x.target(file, imp, hops), name, hops); r.found() {
			return r
		}
	}
	return referent{}
}

// binds reports whether code refers to an import as name.
func binds(file string, imp outline.Import, name string) bool {
	if imp.As != "" || outline.LanguageOf(file) != outline.Go {
		return imp.As == name
	}
	dir, base := path.Split(imp.Module)
	precedesMajorVersion := strings.Trim(base, "0123456789") == "v" && path.Base(dir) == name
	return base == name || precedesMajorVersion
}
