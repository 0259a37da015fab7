package deps

import (
	"cmp"
	"go/version"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/lazy"
)

type golang struct{ finder *Finder }

// A goModule is a go.mod, with the go.work that governs it.
type goModule struct {
	dir      string                    // absolute
	version  string                    // the oldest toolchain that it accepts, as go1.N.P
	language string                    // its go line
	requires map[string]module.Version // by the path that is imported; a directory has no Version
}

func (g golang) module(dir string) *goModule {
	dir = g.finder.nearest(dir, "go.mod")
	return lazy.Once(&g.finder.memo, "go.mod "+dir, func() *goModule {
		m := &goModule{dir: filepath.Join(g.finder.checkout, dir), requires: map[string]module.Version{}}
		content := []byte(read(m.dir, "go.mod"))
		file, err := modfile.Parse("go.mod", content, nil)
		if err != nil {
			if file, err = modfile.ParseLax("go.mod", content, nil); err != nil {
				return m
			}
		}
		if file.Go != nil {
			m.language = file.Go.Version
			m.version = "go" + file.Go.Version
		}
		if file.Toolchain != nil && version.Compare(file.Toolchain.Name, m.version) > 0 {
			m.version = file.Toolchain.Name
		}
		for _, r := range file.Require {
			m.requires[r.Mod.Path] = r.Mod
		}
		m.replace(m.dir, file.Replace)
		g.workspace(m, dir)
		return m
	})
}

func (g golang) workspace(m *goModule, dir string) {
	dir = g.finder.nearest(dir, "go.work")
	dir = filepath.Join(g.finder.checkout, dir)
	work, err := modfile.ParseWork("go.work", []byte(read(dir, "go.work")), nil)
	if err != nil {
		return
	}
	m.replace(dir, work.Replace)
	for _, use := range work.Use {
		if used := abspath.From(dir, use.Path); abspath.Within(g.finder.checkout, filepath.Clean(used)) {
			m.requires[modfile.ModulePath([]byte(read(used, "go.mod")))] = module.Version{Path: used}
		}
	}
}

func (m *goModule) replace(dir string, replaces []*modfile.Replace) {
	for _, r := range replaces {
		required, ok := m.requires[r.Old.Path]
		otherVersion := r.Old.Version != "" && r.Old.Version != required.Version
		if !ok || otherVersion {
			continue
		}
		m.requires[r.Old.Path] = r.New
		if r.New.Version == "" {
			m.requires[r.Old.Path] = module.Version{Path: abspath.From(dir, r.New.Path)}
		}
	}
}

func (g golang) find(dir, spec string) (Package, bool) {
	m := g.module(dir)
	// dep:NAME@VERSION/path picks among the versions that the repository's modules require.
	wanted := ""
	if name, rest, ok := strings.Cut(spec, "@"); ok {
		wanted, rest, _ = strings.Cut(rest, "/")
		spec = path.Join(name, rest)
	}
	for _, name := range ancestors(spec) {
		required, ok := m.requires[name]
		otherVersion := wanted != "" && wanted != required.Version
		if !ok || otherVersion {
			continue
		}
		p := Package{Name: name, Version: required.Version, Ref: "dep:" + name, Rel: path.Clean("." + spec[len(name):])}
		if top := g.module(".").requires[name]; top != required && required.Version != "" {
			p.Ref += "@" + required.Version
		}
		p.Root, ok = g.source(m, name, required)
		return p, ok
	}
	first, _, _ := strings.Cut(spec, "/")
	if wanted != "" || strings.Contains(first, ".") {
		return Package{}, false
	}
	root := filepath.Join(g.root(m), "src")
	return Package{Root: root, Rel: spec}, exists(root, first)
}

// source returns the directory of a required module.
func (g golang) source(m *goModule, name string, required module.Version) (string, bool) {
	if required.Version == "" {
		dir, ok := g.finder.confined(required.Path)
		return dir, ok && (abspath.Within(g.finder.checkout, dir) || modfile.ModulePath([]byte(read(dir, "go.mod"))) == name)
	}
	if module.CheckImportPath(name) == nil && exists(m.dir, "vendor", name) {
		return filepath.Join(m.dir, "vendor", name), true
	}
	return g.cached(required)
}

func (g golang) cached(m module.Version) (string, bool) {
	// Escaping also checks that neither can climb out of the cache.
	name, err := module.EscapePath(m.Path)
	escaped, versionErr := module.EscapeVersion(m.Version)
	gopath, _, _ := strings.Cut(cmp.Or(g.setting("GOPATH"), g.finder.inHome("go")), string(filepath.ListSeparator))
	cache := cmp.Or(g.setting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	dir := filepath.Join(cache, name+"@"+escaped)
	return dir, err == nil && versionErr == nil && exists(dir)
}

// setting also sees what `go env -w` wrote.
func (g golang) setting(name string) string {
	config := cmp.Or(g.finder.getenv("XDG_CONFIG_HOME"), g.finder.inHome(".config"))
	if runtime.GOOS == "darwin" {
		config = g.finder.inHome("Library/Application Support")
	}
	written := read(cmp.Or(g.finder.getenv("GOENV"), filepath.Join(config, "go", "env")))
	return cmp.Or(g.finder.getenv(name), capture(`(?m)^`+name+`=(.*)`, written))
}

// root returns the GOROOT that the go command would switch to for m.
func (g golang) root(m *goModule) string {
	root := cmp.Or(g.setting("GOROOT"), prefixOf(g.finder.lookPath("go")))
	newer := module.Version{Path: "golang.org/toolchain", Version: "v0.0.1-" + m.version + "." + runtime.GOOS + "-" + runtime.GOARCH}
	if dir, ok := g.cached(newer); ok && version.Compare(m.version, goVersion(root)) > 0 {
		return dir
	}
	return root
}

func goVersion(root string) string {
	line, _, _ := strings.Cut(read(root, "VERSION"), "\n")
	return line
}

func (g golang) toolchain(dir string) []Package {
	m := g.module(dir)
	installed := strings.TrimPrefix(goVersion(g.root(m)), "go")
	// The go line decides which features of the language may be used.
	if m.language != "" && version.Lang("go"+m.language) != version.Lang("go"+installed) {
		installed = strings.TrimSpace(installed + " (go.mod: " + m.language + ")")
	}
	return []Package{{Name: "go", Version: installed}}
}
