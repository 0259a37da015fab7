package deps

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"

	"bungyo/internal/base/abspath"
)

type node struct{ finder *Finder }

// splitNode separates name or @scope/name from the path after it.
func splitNode(spec string) (name, rest string) {
	name, rest, _ = strings.Cut(spec, "/")
	if strings.HasPrefix(name, "@") {
		second, after, _ := strings.Cut(rest, "/")
		name, rest = name+"/"+second, after
	}
	return name, path.Clean(rest)
}

// TypesOf returns the package that holds the type declarations for a Node package.
func TypesOf(module string) string {
	if strings.HasPrefix(module, "node:") {
		return "@types/node"
	}
	name, _ := splitNode(module)
	return "@types/" + strings.Replace(strings.TrimPrefix(name, "@"), "/", "__", 1)
}

func (n node) find(dir, spec string) (Package, bool) {
	for _, above := range ancestors(dir) {
		if p, ok := n.in(above, spec); ok {
			return p, true
		}
	}
	// pnpm keeps indirect dependencies here.
	return n.in("node_modules/.pnpm", spec)
}

// in looks in the node_modules of one directory.
func (n node) in(dir, spec string) (Package, bool) {
	name, rest := splitNode(spec)
	installed := path.Join(dir, "node_modules", name)
	root, ok := n.finder.confined(filepath.Join(n.finder.checkout, installed))
	if !ok {
		return Package{}, false
	}
	var manifest struct{ Name, Version string }
	_ = json.Unmarshal([]byte(read(root, "package.json")), &manifest)
	p := Package{Name: name, Version: manifest.Version, Ref: "dep:" + name, Root: root, Rel: rest}
	rel, within := abspath.Relative(n.finder.checkout, root)
	switch {
	case !within:
		return p, manifest.Name == name
	case !n.finder.IsDependency(rel):
		p.Version = "" // one of the repository's own packages
	case dir != ".":
		p.Ref = installed // another project of the repository may have another version
	}
	return p, true
}

func (n node) toolchain(dir string) []Package {
	header := read(prefixOf(n.finder.lookPath("node")), "include", "node", "node_version.h")
	var parts []string
	for _, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		parts = append(parts, capture(`#define NODE_`+part+`_VERSION (\d+)`, header))
	}
	version := strings.Trim(strings.Join(parts, "."), ".")
	typescript, _ := n.find(dir, "typescript")
	return []Package{{Name: "node", Version: version}, {Name: "typescript", Version: typescript.Version}}
}
