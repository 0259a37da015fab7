package source

import (
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/source/deps"
	"bungyo/internal/repo/source/outline"
	"bungyo/internal/repo/toolchain"
)

// The most headers that one C file is followed into.
const maxHeaders = 80

// target returns the module, or in Rust and Java also the type, that an import names.
func (x *index) target(file string, imp outline.Import, hops int) referent {
	language := outline.LanguageOf(file)
	if language == outline.Rust {
		names := strings.Split(imp.Module, "::")
		r := x.implied(file, names[0])
		if !r.found() {
			r = x.lookup(file, names[0], hops)
		}
		for _, name := range names[1:] {
			r = x.within(r, name, hops)
		}
		return r
	}
	return lazy.Once(&x.memo, memoKey{"target", file, imp.Module}, func() referent {
		switch language {
		case outline.Go:
			if dir, ok := x.ownPackage(file, imp.Module); ok {
				return referent{module: x.goPackage(dir, false)}
			}
		case outline.Python:
			return referent{module: x.pythonModule(file, imp.Module)}
		case outline.JavaScript:
			return referent{module: module{files: x.scriptModule(file, imp.Module)}}
		case outline.Java:
			dot := strings.LastIndexByte(imp.Module, '.')
			if class := x.javaClass(file, imp.Module[:max(dot, 0)], imp.Module[dot+1:]); class.found() {
				return class
			}
			return referent{module: module{javaPackage: imp.Module}}
		}
		return referent{}
	})
}

// implied returns what name stands for in file without a declaration or an import.
func (x *index) implied(file, name string) referent {
	switch outline.LanguageOf(file) {
	case outline.Go:
		return referent{decls: x.topLevel(x.goPackage(path.Dir(file), toolchain.ResemblesTest(file)).files, name)}
	case outline.C:
		return referent{decls: x.topLevel(x.headers(file), name)}
	case outline.Java:
		return x.javaClass(file, x.parsed(file).outline.Package, name)
	case outline.Rust:
		return referent{module: x.rustName(file, name)}
	case outline.Python: // import a.b binds a
		if !strings.Contains(x.text(file).text, "import "+name+".") {
			break
		}
		for _, imp := range x.parsed(file).outline.Imports {
			if imp.As == imp.Module && strings.HasPrefix(imp.Module, name+".") {
				return referent{module: x.pythonModule(file, name)}
			}
		}
	}
	return referent{}
}

func (x *index) submodule(m module, name string) module {
	if m.dir == "" {
		return module{}
	}
	if name == "super" {
		return x.moduleAt(path.Dir(m.dir))
	}
	return x.moduleAt(path.Join(m.dir, name))
}

// moduleAt returns the Python or Rust module whose submodules would be in dir.
func (x *index) moduleAt(dir string) module {
	files := x.first(dir, ".py", "/__init__.py", ".pyi", ".rs", "/mod.rs", "/lib.rs", "/main.rs")
	if files == nil && len(under(x.files, dir)) == 0 {
		return module{}
	}
	return module{files: files, dir: dir}
}

// first returns the first file of the repository that is base with one of the suffixes.
func (x *index) first(base string, suffixes ...string) []string {
	for _, suffix := range suffixes {
		name := path.Clean(base + suffix)
		if _, ok := slices.BinarySearch(x.files, name); ok {
			return []string{name}
		}
	}
	return nil
}

// ending returns the file of the repository nearest to from whose path ends in suffix.
func (x *index) ending(from, suffix string) []string {
	byName := lazy.Once(&x.memo, memoKey{kind: "names"}, func() map[string][]string {
		byName := make(map[string][]string, len(x.files))
		for _, file := range x.files {
			byName[path.Base(file)] = append(byName[path.Base(file)], file)
		}
		return byName
	})
	var best []string
	for _, file := range byName[path.Base(suffix)] {
		if strings.HasSuffix("/"+file, "/"+suffix) && (best == nil || sharedParts(file, from) > sharedParts(best[0], from)) {
			best = []string{file}
		}
	}
	return best
}

// ownPackage returns the directory of an imported package that is part of the repository.
func (x *index) ownPackage(file, name string) (string, bool) {
	p, ok := x.view.installed.Import(file, name)
	if !ok || p.Version != "" {
		return "", false
	}
	return abspath.Relative(x.view.checkout, path.Join(p.Root, p.Rel))
}

func (x *index) goPackage(dir string, tests bool) module {
	key := memoKey{kind: "package", a: dir}
	if tests {
		key.b = "tests"
	}
	return lazy.Once(&x.memo, key, func() module {
		var m module
		for _, file := range under(x.files, dir) {
			inPackage := strings.HasSuffix(file, ".go") && path.Dir(file) == dir
			if inPackage && (tests || !toolchain.ResemblesTest(file)) {
				m.files = append(m.files, file)
			}
		}
		return m
	})
}

func (x *index) pythonModule(file, name string) module {
	rest := strings.TrimLeft(name, ".")
	rel := strings.ReplaceAll(rest, ".", "/")
	if dots := len(name) - len(rest); dots > 0 {
		return x.moduleAt(path.Join(file, strings.Repeat("../", dots), rel))
	}
	for _, dir := range deps.Ancestors(path.Dir(file)) {
		if x.first(dir, "/__init__.py") != nil && dir != "." {
			continue // a package is not on the module path
		}
		for _, root := range []string{".", "src", "lib"} {
			if m := x.moduleAt(path.Join(dir, root, rel)); m.dir != "" {
				return m
			}
		}
	}
	// Another project of the same repository.
	if files := x.ending(file, "src/"+rel+"/__init__.py"); files != nil {
		return module{files: files, dir: path.Dir(files[0])}
	}
	return module{files: x.ending(file, "src/"+rel+".py")}
}

func (x *index) javaClass(file, pkg, name string) referent {
	if name == "" || !ascii.IsUpper(name[0]) {
		return referent{}
	}
	return referent{decls: x.topLevel(x.ending(file, path.Join(strings.ReplaceAll(pkg, ".", "/"), name+".java")), name)}
}

// rustName returns the module that a path starts with: crate, self, super, a child or another crate.
func (x *index) rustName(file, name string) module {
	self := module{files: []string{file}, dir: strings.TrimSuffix(file, ".rs")}
	if base := path.Base(file); base == "mod.rs" || base == "lib.rs" || base == "main.rs" {
		self.dir = path.Dir(file)
	}
	switch name {
	case "self":
		return self
	case "crate":
		for _, dir := range deps.Ancestors(path.Dir(file)) {
			if files := x.first(dir, "/lib.rs", "/main.rs"); files != nil {
				return module{files: files, dir: dir}
			}
		}
		return module{files: self.files, dir: path.Dir(file)}
	}
	if child := x.submodule(self, name); child.files != nil || !strings.Contains(x.text(file).text, name+"::") {
		return child
	}
	if dir, ok := x.ownPackage(file, name); ok {
		return x.moduleAt(path.Join(dir, "src"))
	}
	return module{}
}

// headers returns the repository's headers that file includes, the most direct first.
func (x *index) headers(file string) []string {
	return lazy.Once(&x.memo, memoKey{kind: "headers", a: file}, func() []string {
		files := []string{file}
		for i := 0; i < len(files); i++ {
			for _, name := range outline.Includes(x.text(files[i]).text) {
				found := x.first(path.Join(path.Dir(files[i]), name), "")
				if found == nil {
					found = x.ending(files[i], name)
				}
				if found != nil && len(files) < maxHeaders && !slices.Contains(files, found[0]) {
					files = append(files, found[0])
				}
			}
		}
		return files[1:]
	})
}
