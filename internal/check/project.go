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

	"bungyo/internal/lazy"
)

var makeTestTarget = lazy.Regexp(`(?m)^(test|check)[ \t]*:(?:[^=]|$)`)

// Detect returns the repository's usual test command, or "". It prefers a runner to a Makefile,
// because only a runner's own failures can be compared by name.
func Detect(fsys fs.FS) string {
	has := func(patterns ...string) bool { return exists(fsys, patterns...) }
	read := func(name string) []byte {
		content, _ := fs.ReadFile(fsys, name) // a file that cannot be read gives no hint
		return content
	}
	wrapped := func(wrapper, program string) string {
		if has(wrapper) {
			return "./" + wrapper + " test"
		}
		return program + " test"
	}
	switch script := packageScripts(read("package.json"))["test"]; {
	case has("go.mod"):
		return "go test ./..."
	case has("Cargo.toml"):
		return "cargo test"
	case has("pom.xml"):
		return wrapped("mvnw", "mvn")
	case has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"):
		return wrapped("gradlew", "gradle")
	case script != "" && !strings.Contains(script, "no test specified"):
		if manager := nodeManager(fsys, "."); manager != "bun" {
			return manager + " test"
		}
		return "bun run test"
	case has("pnpm-workspace.yaml"):
		return "pnpm -r test"
	case document("package.json", read("package.json"))["workspaces"] != nil && nodeManager(fsys, ".") == "npm":
		return "npm test --workspaces --if-present"
	case has("pytest.ini", "conftest.py", "test_*.py", "*_test.py", "test*/test_*.py", "test*/*_test.py", "test*/*/test_*.py", "*/tests/test_*.py"),
		strings.Contains(string(read("pyproject.toml")), "[tool.pytest"):
		for _, venv := range []string{".venv", "venv"} {
			if has(venv + "/pyvenv.cfg") {
				return venv + "/bin/python -m pytest"
			}
		}
		return "python3 -m pytest"
	}
	for _, name := range []string{"GNUmakefile", "Makefile", "makefile"} {
		if m := makeTestTarget().FindSubmatch(read(name)); m != nil {
			return "make " + string(m[1])
		}
	}
	return ""
}

func exists(fsys fs.FS, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(fsys, pattern) // a bad pattern matches nothing
		return len(matches) > 0
	})
}

// nodeManager goes by the nearest lock file or packageManager field at or above dir.
func nodeManager(fsys fs.FS, dir string) string {
	for _, m := range [][2]string{{"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock*"}, {"npm", "package-lock.json"}} {
		content, _ := fs.ReadFile(fsys, path.Join(dir, "package.json")) // there need be none
		declared, _ := document("package.json", content)["packageManager"].(string)
		if strings.HasPrefix(declared, m[0]+"@") || exists(fsys, path.Join(dir, m[1])) {
			return m[0]
		}
	}
	if dir == "." {
		return "npm"
	}
	return nodeManager(fsys, path.Dir(dir))
}

// InstallHint says what the user must run because a landed change adds or upgrades a dependency,
// or returns "". fsys is their checkout. Cargo, Maven and Gradle fetch for themselves.
func InstallHint(fsys fs.FS, changes []FileVersions) string {
	var steps []string
	for _, f := range changes {
		if f.New == nil || IsTestFile(f.Path) {
			continue
		}
		command := installCommand(f, fsys)
		if command == "" {
			continue
		}
		step := "`" + command + "`"
		if dir := path.Dir(f.Path); dir != "." {
			step += " in " + oneLine(dir)
		}
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return ""
	}
	return "run " + strings.Join(steps, " and ")
}

func installCommand(f FileVersions, fsys fs.FS) string {
	dir, name := path.Dir(f.Path), path.Base(f.Path)
	gained := func(list func([]byte) []string) bool {
		old := list(f.Old)
		return slices.ContainsFunc(list(f.New), func(item string) bool { return !slices.Contains(old, item) })
	}
	declared := func(content []byte) []string { return dependencies("", document(name, content)) }
	switch {
	case name == "package.json" && gained(declared):
		return nodeManager(fsys, dir) + " install"
	case name == "go.mod" && gained(goRequirements):
		return "go mod download"
	case name == "pyproject.toml" && gained(declared):
		for _, m := range [][2]string{{"uv.lock", "uv sync"}, {"poetry.lock", "poetry install"}, {"pdm.lock", "pdm install"}} {
			if exists(fsys, path.Join(dir, m[0])) {
				return m[1]
			}
		}
		return "pip install -e ."
	case strings.HasPrefix(name, "requirements") && path.Ext(name) == ".txt" && gained(settingLines):
		return "pip install -r " + oneLine(name)
	case name == "Pipfile" && gained(settingLines):
		return "pipenv install --dev"
	case name == "Gemfile" && gained(settingLines):
		return "bundle install"
	}
	return ""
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
