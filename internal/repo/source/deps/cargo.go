package deps

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/semver"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

type cargo struct{ finder *Finder }

// A crate is an entry of Cargo.lock. Those of the repository itself have no Source.
type crate struct {
	Name, Version, Source string
	Dependencies          []string // "name", or "name version" if several are locked
}

func (c cargo) lock(dir string) (string, []crate) {
	dir = c.finder.nearest(dir, "Cargo.lock")
	return dir, lazy.Once(&c.finder.memo, "Cargo.lock "+dir, func() []crate {
		var lock struct{ Package []crate }
		_ = toml.Unmarshal([]byte(read(c.finder.checkout, dir, "Cargo.lock")), &lock)
		return lock.Package
	})
}

func (c cargo) name(dir string) string {
	return lazy.Once(&c.finder.memo, "Cargo.toml "+dir, func() string {
		var manifest struct{ Package struct{ Name string } }
		_ = toml.Unmarshal([]byte(read(dir, "Cargo.toml")), &manifest)
		return manifest.Package.Name
	})
}

func (c cargo) find(dir, spec string) (Package, bool) {
	name, rest, _ := strings.Cut(spec, "/")
	name, wanted, _ := strings.Cut(name, "@")
	top, crates := c.lock(dir)
	versions := slices.DeleteFunc(slices.Clone(crates), func(k crate) bool {
		otherVersion := wanted != "" && k.Version != wanted
		return toolchain.Canonical(k.Name) != toolchain.Canonical(name) || otherVersion || k.Source == ""
	})
	if len(versions) == 0 { // it may be a part of the standard library
		root := filepath.Join(c.sysroot(dir), "lib/rustlib/src/rust/library", name)
		return Package{Root: root, Rel: inCrate(root, rest)}, exists(root)
	}
	chosen := c.choose(dir, crates, versions)
	p := Package{Name: chosen.Name, Version: chosen.Version, Ref: "dep:" + chosen.Name}
	if len(versions) > 1 || top != "." {
		p.Ref += "@" + chosen.Version
	}
	p.Root = c.source(top, chosen)
	p.Rel = inCrate(p.Root, rest)
	return p, p.Root != ""
}

// inCrate lets dep:serde/lib.rs stand for dep:serde/src/lib.rs.
func inCrate(root, rest string) string {
	if !exists(root, rest) && exists(root, "src", rest) {
		return path.Join("src", rest)
	}
	return path.Clean(rest)
}

// choose returns the version that the crate around dir uses, or else the newest.
func (c cargo) choose(dir string, crates, versions []crate) crate {
	dir = c.finder.nearest(dir, "Cargo.toml")
	user := c.name(filepath.Join(c.finder.checkout, dir))
	for _, k := range crates {
		for _, v := range versions {
			if k.Name == user && slices.Contains(k.Dependencies, v.Name+" "+v.Version) {
				return v
			}
		}
	}
	return slices.MaxFunc(versions, func(a, b crate) int { return semver.Compare("v"+a.Version, "v"+b.Version) })
}

// source returns the directory of a crate, or "".
func (c cargo) source(top string, k crate) string {
	if strings.Contains(k.Name+k.Version, "/") || strings.HasPrefix(k.Name, ".") {
		return ""
	}
	home := cmp.Or(c.finder.getenv("CARGO_HOME"), c.finder.inHome(".cargo"))
	vendor := filepath.Join(c.finder.checkout, top, "vendor")
	candidates := []string{filepath.Join(vendor, k.Name+"-"+k.Version), filepath.Join(vendor, k.Name)}
	for _, registry := range children(filepath.Join(home, "registry", "src"), "*") {
		candidates = append(candidates, filepath.Join(registry, k.Name+"-"+k.Version))
	}
	if commit := capture(`^git\+.*#([0-9a-f]{7})`, k.Source); commit != "" {
		for _, repository := range children(filepath.Join(home, "git", "checkouts"), "*") {
			top := filepath.Join(repository, commit)
			candidates = slices.Concat(candidates, []string{top}, children(top, "*"), children(filepath.Join(top, "crates"), "*"))
		}
	}
	for _, dir := range candidates {
		if c.name(dir) == k.Name {
			return dir
		}
	}
	return ""
}

// sysroot returns the toolchain that rustup would pick, or that of rustc on PATH.
func (c cargo) sysroot(dir string) string {
	rustup := cmp.Or(c.finder.getenv("RUSTUP_HOME"), c.finder.inHome(".rustup"))
	pinned := c.finder.nearest(dir, "rust-toolchain.toml")
	plain := c.finder.nearest(dir, "rust-toolchain")
	pin := read(c.finder.checkout, pinned, "rust-toolchain.toml") + read(c.finder.checkout, plain, "rust-toolchain")
	channel := cmp.Or(
		c.finder.getenv("RUSTUP_TOOLCHAIN"),
		capture(`(?m)^(?:channel\s*=\s*["'])?([\w.-]+)["']?\s*(?:#.*)?$`, pin),
		capture(`default_toolchain = "(.*?)"`, read(rustup, "settings.toml")),
	)
	toolchains := filepath.Join(rustup, "toolchains")
	found := slices.Concat(children(toolchains, channel), children(toolchains, channel+"-*"), []string{prefixOf(c.finder.lookPath("rustc"))})
	return found[0]
}

func (c cargo) toolchain(dir string) []Package {
	root := c.sysroot(dir)
	_, rustc, _ := strings.Cut(read(root, "lib/rustlib/multirust-channel-manifest.toml"), "[pkg.rustc]")
	version := cmp.Or(capture(`version = "([^ "]+)`, rustc), capture(`"rustc ([\d.]+)`, read(root, "share/man/man1/rustc.1")))
	if edition := c.finder.inherited(dir, "Cargo.toml", `(?m)^edition\s*=\s*"(\d+)"`); edition != "" {
		version = strings.TrimSpace(version + " (edition " + edition + ")")
	}
	return []Package{{Name: "rust", Version: version}}
}
