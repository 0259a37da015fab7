package check

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"

	"bungyo/internal/base/shell"
	"bungyo/internal/repo/toolchain"
)

func exists(fsys fs.FS, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(fsys, pattern) // a bad pattern matches nothing
		return len(matches) > 0
	})
}

// nodeManager goes by the nearest lock file or packageManager field at or above dir.
func nodeManager(fsys fs.FS, dir string) toolchain.Manager {
	content, _ := fs.ReadFile(fsys, path.Join(dir, "package.json")) // the directory may have none
	declared, _ := document("package.json", content)["packageManager"].(string)
	for _, m := range toolchain.Node.Managers {
		if strings.HasPrefix(declared, m.Name+"@") || hasLockFile(fsys, dir, m) {
			return m
		}
	}
	if dir == "." {
		return toolchain.NPM
	}
	return nodeManager(fsys, path.Dir(dir))
}

func hasLockFile(fsys fs.FS, dir string, m toolchain.Manager) bool {
	return slices.ContainsFunc(m.LockFiles, func(name string) bool { return exists(fsys, path.Join(dir, name)) })
}

// An Install is a command that fetches dependencies, and the directory that it runs in.
type Install struct{ Command, Dir string }

// Line returns the command line to run at the repository's root.
func (i Install) Line() string {
	if i.Dir == "." {
		return i.Command
	}
	return "cd " + shell.Quote("./"+i.Dir) + " && " + i.Command
}

// Installs returns what must be run because a landed change adds or upgrades a dependency.
// fsys is the user's checkout. Cargo, Maven and Gradle fetch for themselves.
func Installs(fsys fs.FS, changes []FileVersions) (steps []Install) {
	for _, f := range changes {
		if f.New == nil || toolchain.IsTestFile(f.Path) {
			continue
		}
		step := Install{Command: installCommand(f, fsys), Dir: path.Dir(f.Path)}
		if step.Command != "" && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// InstallHint words the [Installs] for the user, or returns "".
func InstallHint(fsys fs.FS, changes []FileVersions) string {
	var steps []string
	for _, install := range Installs(fsys, changes) {
		steps = append(steps, "`"+oneLine(install.Command)+"`"+when(" in "+oneLine(install.Dir), install.Dir != "."))
	}
	return when("run "+strings.Join(steps, " and "), len(steps) > 0)
}

func installCommand(f FileVersions, fsys fs.FS) string {
	managers := toolchain.ManagersOf(f.Path)
	if len(managers) == 0 || !gainsDependency(f) {
		return ""
	}
	dir := path.Dir(f.Path)
	if toolchain.OfManifest(f.Path) == toolchain.Node {
		return nodeManager(fsys, dir).Install
	}
	manager := managers[len(managers)-1]
	if i := slices.IndexFunc(managers, func(m toolchain.Manager) bool { return hasLockFile(fsys, dir, m) }); i >= 0 {
		manager = managers[i]
	}
	return strings.ReplaceAll(manager.Install, toolchain.ManifestPlaceholder, shell.Quote(path.Base(f.Path)))
}

// gainsDependency reports whether a change to a manifest adds a dependency or changes the version of one.
func gainsDependency(f FileVersions) bool {
	declared := settingLines
	switch name := path.Base(f.Path); name {
	case "package.json", "pyproject.toml":
		declared = func(content []byte) []string { return dependencies("", document(name, content)) }
	case "go.mod":
		declared = goRequirements
	}
	old := declared(f.Old)
	return slices.ContainsFunc(declared(f.New), func(item string) bool { return !slices.Contains(old, item) })
}

func goRequirements(content []byte) []string {
	file, err := modfile.ParseLax("go.mod", content, nil)
	if err != nil {
		return nil
	}
	var all []string
	for _, r := range file.Require {
		all = append(all, r.Mod.String())
	}
	return all
}

// dependencies lists the entries of every table in a manifest whose name says that it holds some.
func dependencies(key string, value any) []string {
	var all []string
	switch value := value.(type) {
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(value)) {
			all = append(all, dependencies(key+"."+k, value[k])...)
		}
	case []any:
		for _, item := range value {
			all = append(all, dependencies(key, item)...)
		}
	default:
		if strings.Contains(strings.ToLower(key), "dependenc") && !strings.HasPrefix(key, ".scripts.") {
			all = append(all, fmt.Sprint(key, "=", value))
		}
	}
	return all
}

// document decodes a JSON or TOML manifest. One that is absent or broken is empty.
func document(name string, content []byte) map[string]any {
	decode := json.Unmarshal
	if path.Ext(name) == ".toml" {
		decode = toml.Unmarshal
	}
	var doc map[string]any
	if decode([]byte(normalise(content)), &doc) != nil {
		return nil
	}
	return doc
}

// differ reports whether two documents differ at any of the dotted keys.
func differ(a, b map[string]any, keys ...string) bool {
	lookup := func(value any, key string) any {
		for part := range strings.SplitSeq(key, ".") {
			table, _ := value.(map[string]any)
			value = table[part]
		}
		return value
	}
	return slices.ContainsFunc(keys, func(key string) bool { return !reflect.DeepEqual(lookup(a, key), lookup(b, key)) })
}

func packageScripts(content []byte) map[string]string {
	table, _ := document("package.json", content)["scripts"].(map[string]any)
	scripts := map[string]string{}
	for name, value := range table {
		scripts[name], _ = value.(string)
	}
	return scripts
}

func normalise(content []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
}

// settingLines returns the lines of a configuration file or script, without layout and comments.
func settingLines(content []byte) []string {
	var lines []string
	for l := range strings.Lines(normalise(content)) {
		if l = strings.Join(strings.Fields(l), " "); l != "" && !hasAnyPrefix(l, "#", "//") {
			lines = append(lines, l)
		}
	}
	return lines
}
