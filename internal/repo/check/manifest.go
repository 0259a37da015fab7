package check

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/toolchain"
)

var (
	pythonManifests = slices.Concat(toolchain.Python.Manifests, []string{"setup.cfg", "requirements-dev.txt", "Pipfile"})
	makefiles       = []string{"GNUmakefile", "Makefile", "makefile"}
)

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
// fsys is the user's checkout.
func Installs(fsys fs.FS, changes []FileVersions) (steps []Install) {
	for _, f := range changes {
		if f.New == nil || toolchain.IsTestFile(f.Path) {
			continue
		}
		step := Install{Command: project{fsys}.installCommand(f.Path), Dir: path.Dir(f.Path)}
		if step.Command != "" && gainsDependency(f) && !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// InstallHint words the [Installs] for the user, or returns "".
func InstallHint(fsys fs.FS, changes []FileVersions) string {
	var steps []string
	for _, install := range Installs(fsys, changes) {
		steps = append(steps, "`"+oneLine(install.Command)+"`"+text.When(install.Dir != ".", " in "+oneLine(install.Dir)))
	}
	return text.When(len(steps) > 0, "run "+strings.Join(steps, " and "))
}

// installCommand returns the command that installs what a manifest declares, or "" if the file is none.
func (p project) installCommand(manifest string) (command string) {
	name := path.Base(manifest)
	// A package of a Node workspace has no lock file or packageManager field of its own.
	for dir := path.Dir(manifest); ; dir = path.Dir(dir) {
		for _, m := range toolchain.Managers {
			if !doublestar.MatchUnvalidated(m.Manifest, name) {
				continue
			}
			command = strings.ReplaceAll(m.Install, "{manifest}", shell.Quote(name))
			declared, _, _ := strings.Cut(gjson.Get(p.read(path.Join(dir, name)), "packageManager").Str, "@")
			if _, err := fs.Stat(p.fsys, path.Join(dir, m.LockFile)); err == nil || m.Install == declared+" install" {
				return command
			}
		}
		if name != "package.json" || dir == "." {
			return command
		}
	}
}

// dependency matches the declaration of one in the [settingsText] of a manifest. In any other, every line may be one.
var dependency = map[string]func() *regexp.Regexp{
	"package.json":   lazy.Regexp(`(?m)^\.\w*[dD]ependencies\..*`),
	"pyproject.toml": lazy.Regexp(`(?m)^[^=\n]*dependenc.*`),
	"go.mod":         lazy.Regexp(`\S+ v\d\S*`),
}

// gainsDependency reports whether a change to a manifest adds a dependency or changes the version of one.
func gainsDependency(f FileVersions) bool {
	declared := settingLines
	if pattern := dependency[path.Base(f.Path)]; pattern != nil {
		declared = func(content []byte) []string { return pattern().FindAllString(settingsText(f.Path, content), -1) }
	}
	return len(missingFrom(declared(f.Old), declared(f.New))) > 0
}

// settingsText returns a file's content for patterns to search. That of TOML or a package.json has one line for each
// value, such as `.tool.ruff.select="E"`, whatever its layout. It is empty if it cannot be decoded.
func settingsText(file string, content []byte) string {
	decode := toml.Unmarshal
	if path.Base(file) == "package.json" {
		decode = json.Unmarshal
	} else if path.Ext(file) != ".toml" {
		return normalise(content)
	}
	var document map[string]any
	if decode([]byte(normalise(content)), &document) != nil {
		return ""
	}
	return strings.Join(flatten("", document), "\n")
}

func flatten(key string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, flatten(key+"."+name, value[name])...)
		}
	case []any:
		for _, item := range value {
			lines = append(lines, flatten(key, item)...)
		}
	default:
		lines = append(lines, fmt.Sprintf("%s=%#v", key, value))
	}
	return lines
}

// packageScripts returns the scripts of a package.json. Of two with one name the last counts, as it does for npm.
func packageScripts(content []byte) (scripts map[string]string) {
	var manifest map[string]json.RawMessage
	if json.Unmarshal([]byte(normalise(content)), &manifest) == nil {
		_ = json.Unmarshal(manifest["scripts"], &scripts) // what is no string is no script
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
