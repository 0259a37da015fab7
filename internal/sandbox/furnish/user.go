package furnish

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/envvar"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// A user is what is learnt once about the user's set-up.
type user struct {
	env   envvar.Map
	home  string // with links resolved
	goEnv envvar.Map
}

func newUser(environ []string) *user {
	u := &user{env: envvar.Parse(environ)}
	u.home = sandbox.HomeOf(u.env)
	goSettings, _ := os.ReadFile(u.find(toolchain.GoSettings)) // most users have none
	u.goEnv = envvar.Parse(strings.Split(string(goSettings), "\n"))
	return u
}

// credentials returns the places that hold passwords and keys: the usual ones, and where variables have moved them.
func (u *user) credentials() (paths []string) {
	for _, name := range slices.Concat(toolchain.Credentials, sandbox.CredentialStores) {
		paths = append(paths, filepath.Join(u.home, name), u.find(toolchain.Place{Path: name}))
	}
	return paths
}

// find returns the user's own path for a place. A command finds it at the default path, wherever the user's
// variables have moved it.
func (u *user) find(p toolchain.Place) string {
	for _, variable := range p.Variables {
		if filepath.IsAbs(u.env[variable]) {
			return u.env[variable]
		}
	}
	for _, dir := range toolchain.Moved {
		movedTo := u.env[dir.Variables[0]]
		if rest, ok := strings.CutPrefix(p.Path, dir.Path+"/"); ok && filepath.IsAbs(movedTo) {
			return filepath.Join(movedTo, rest)
		}
	}
	return filepath.Join(u.home, p.Path)
}

func (u *user) goSetting(name string) string { return cmp.Or(u.env[name], u.goEnv[name]) }

func (u *user) toolchains() []string {
	var paths []string
	for _, name := range toolchain.Installs {
		paths = append(paths, u.find(toolchain.Place{Path: name}))
	}
	for _, name := range toolchain.InstallVariables {
		paths = append(paths, filepath.SplitList(u.env[name])...)
	}
	for _, dir := range filepath.SplitList(u.env["PATH"]) {
		if filepath.IsAbs(dir) {
			paths = append(paths, u.installation(dir)...)
			paths = append(paths, u.linkedPrograms(dir)...)
		}
	}
	return paths
}

// installation returns a directory of programs, and its parent if the programs' libraries are there.
func (u *user) installation(bin string) []string {
	paths := []string{bin}
	for _, prefix := range []string{filepath.Dir(filepath.Clean(bin)), filepath.Dir(abspath.Resolve(bin))} {
		if hasLibraries(prefix) {
			paths = append(paths, prefix)
		}
		if base := venvBase(prefix); base != "" {
			paths = append(paths, base, filepath.Dir(base))
		}
	}
	return paths
}

func hasLibraries(prefix string) bool {
	isNodePackage := filepath.Base(filepath.Dir(prefix)) == "node_modules" && disk.Exists(prefix, "package.json")
	return isNodePackage || disk.IsDir(prefix, "lib") || disk.IsDir(prefix, "libexec")
}

// linkedPrograms returns where the links in a directory of programs lead.
func (u *user) linkedPrograms(bin string) (paths []string) {
	if dir := abspath.Resolve(bin); dir == "/usr/bin" || dir == "/usr/sbin" || abspath.Within("/nix/store", dir) {
		return nil // thousands, and they stay in the system's directories
	}
	entries, _ := os.ReadDir(bin) // PATH may name anything
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			continue
		}
		target := abspath.Resolve(filepath.Join(bin, entry.Name()))
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			continue
		}
		if dir := filepath.Dir(target); filepath.Base(dir) == "bin" {
			paths = append(paths, u.installation(dir)...)
		} else {
			paths = append(paths, target)
		}
	}
	return paths
}
