package furnish

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// venvBase returns the directory of the interpreter that a virtual environment was made from, or "".
func venvBase(dir string) string {
	settings, _ := os.ReadFile(filepath.Join(dir, toolchain.VenvMark)) // most directories are not environments
	for line := range strings.Lines(string(settings)) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// isEditableRecord reports whether a file is one by which an editable install points at its sources.
func isEditableRecord(path string) bool {
	name := filepath.Base(path)
	if filepath.Base(filepath.Dir(path)) != "site-packages" || strings.HasSuffix(name, ".pyc") {
		return false
	}
	isFinder := strings.HasPrefix(name, "_") && strings.Contains(name, "editable")
	return isFinder || strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link")
}

// showPython makes virtual environments work: those in the checkout need their base interpreter, and where the copy
// has a path of its own, editable installs in those outside it must be steered to the copy.
func (j *job) showPython() {
	for _, name := range j.View.Ignored {
		if base := venvBase(filepath.Join(j.View.Root, name)); base != "" && !abspath.Within(j.View.Root, abspath.Resolve(base)) {
			j.ShowToolchain(j.user.installation(base))
		}
	}
	if j.Tier == sandbox.Full {
		return
	}
	for _, dir := range j.editableSources() {
		j.Env.Prepend("PYTHONPATH", ":", j.View.Copy+dir[len(j.View.Root):])
	}
}

// editableSources returns the directories of the checkout from which environments outside it import.
func (j *job) editableSources() (dirs []string) {
	prefixes := disk.Glob(j.user.home, toolchain.PythonEnvironments...)
	for _, bin := range filepath.SplitList(j.user.env["PATH"]) {
		if filepath.IsAbs(bin) {
			prefixes = append(prefixes, filepath.Dir(filepath.Clean(bin)))
		}
	}
	for _, name := range j.View.Ignored { // a link to an environment elsewhere
		prefixes = append(prefixes, abspath.Resolve(filepath.Join(j.View.Root, name)))
	}
	for _, prefix := range slices.Compact(slices.Sorted(slices.Values(prefixes))) {
		if abspath.Within(j.View.Root, prefix) || prefix == "/" || prefix == "/usr" {
			continue
		}
		for _, record := range disk.Glob(prefix, "lib/python*/*-packages/*.pth", "lib/python*/*-packages/__editable__*.py") {
			dirs = append(dirs, importedDirs(record)...)
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !abspath.Within(j.View.Root, dir) })
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

var mappedPackage = lazy.Regexp(`'\w+': '(/[^']+)'`)

// importedDirs reads a path file, or the table of packages in a setuptools finder.
func importedDirs(record string) (dirs []string) {
	content, _ := os.ReadFile(record) // Python passes over an unreadable one too
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "/") {
			dirs = append(dirs, abspath.Resolve(strings.TrimSpace(line)))
		}
		if strings.HasPrefix(line, "MAPPING") {
			for _, match := range mappedPackage().FindAllStringSubmatch(line, -1) {
				dirs = append(dirs, filepath.Dir(abspath.Resolve(match[1])))
			}
		}
	}
	return dirs
}
