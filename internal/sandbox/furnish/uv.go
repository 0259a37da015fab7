package furnish

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// uvTools is uv's tool directory in the command's home. The usual one shows the user's own, which cannot be written to.
const uvTools = ".uv-tools"

// shareUVTools fills that directory with the tools that the user has. uv passes over a tool that is itself a link.
func (j *job) shareUVTools(home *os.Root) (err error) {
	for _, part := range disk.Glob(j.user.find(toolchain.UVTools), "*/*") {
		err = errors.Join(err, link(home, filepath.Join(uvTools, filepath.Base(filepath.Dir(part)), filepath.Base(part)), part))
	}
	return err
}

// unpackedWheels matches, in uv's cache, the metadata directory of each wheel. Its name is package-version.dist-info.
const unpackedWheels = "archive-v*/*/*.dist-info"

// seedWheels links the unpacked wheels that the repository needs from the user's uv cache into the shared one.
func (j *job) seedWheels(ctx context.Context, users string, shared *os.Root) error {
	for _, info := range disk.Glob(j.sharedCache(toolchain.UVCache), unpackedWheels) {
		if disk.Exists(info, "METADATA") {
			continue
		}
		// The user's uv has cleaned the wheel away, and ours would take the empty directories for it.
		if err := disk.RemoveIn(shared, filepath.Dir(info)[len(shared.Name())+1:]); err != nil {
			return err
		}
	}
	for _, wheel := range neededWheels(j.View.Copy, users) {
		if err := linkFiles(ctx, wheel, shared, toolchain.UVCache.Place.Path+wheel[len(users):]); err != nil {
			return err
		}
	}
	return nil
}

// neededWheels returns the directories, in a uv cache, of what a tree's lock files name and of all that builds its
// projects.
func neededWheels(tree, cache string) (dirs []string) {
	cached := map[string][]string{} // metadata directories, by package
	for _, info := range disk.Glob(cache, unpackedWheels) {
		name, _, _ := strings.Cut(filepath.Base(info), "-")
		cached[packageName(name)] = append(cached[packageName(name)], info)
	}
	files := filesNearTop(tree)
	for _, lock := range files["uv.lock"] {
		for _, locked := range readPythonProject(tree, lock).Package {
			for _, info := range cached[packageName(locked.Name)] {
				if strings.HasSuffix(info, "-"+locked.Version+".dist-info") {
					dirs = append(dirs, filepath.Dir(info))
				}
			}
		}
	}
	wanted := []string{"setuptools", "wheel", "editables"} // the default backend, and what others ask for as they run
	for _, manifest := range files["pyproject.toml"] {
		wanted = append(wanted, readPythonProject(tree, manifest).BuildSystem.Requires...)
	}
	for i := 0; i < len(wanted); i++ {
		name := packageName(wanted[i])
		for _, info := range cached[name] {
			dirs = append(dirs, filepath.Dir(info))
			wanted = append(wanted, requirements(info)...)
		}
		delete(cached, name)
	}
	return dirs
}

// A pythonProject is what seeding reads of a pyproject.toml or a uv.lock.
type pythonProject struct {
	BuildSystem struct{ Requires []string } `toml:"build-system"`
	Package     []struct{ Name, Version string }
}

func readPythonProject(tree, name string) (project pythonProject) {
	content := disk.Head(filepath.Join(tree, name), disk.NoLimit, syscall.O_NOFOLLOW) // it may be a link or a pipe by now
	_ = toml.Unmarshal(content, &project)                                             // uv says what is wrong with it
	return project
}

// requirements returns what a wheel always needs.
func requirements(info string) (all []string) {
	metadata, _ := os.ReadFile(filepath.Join(info, "METADATA")) // without it, uv does not use the wheel
	for line := range strings.Lines(string(metadata)) {
		if requirement, ok := strings.CutPrefix(line, "Requires-Dist: "); ok && !strings.Contains(line, "extra ==") {
			all = append(all, requirement)
		}
	}
	return all
}

var leadingName = lazy.Regexp(`^[\w.-]*`)

// packageName returns the one spelling of the package that a requirement starts with.
func packageName(requirement string) string {
	return toolchain.Canonical(leadingName().FindString(requirement))
}

// linkFiles makes name, if it is absent, a tree of links to the files below source. uv cannot install from a link to
// a directory. The tree appears whole or not at all.
func linkFiles(ctx context.Context, source string, root *os.Root, name string) error {
	if _, err := root.Lstat(name); err == nil {
		return nil
	}
	partial := name + ".partial"
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir():
			return root.MkdirAll(partial+path[len(source):], 0o755)
		}
		return linkIfAbsent(root, partial+path[len(source):], path)
	})
	if err != nil {
		return skipUnreadable(err)
	}
	return root.Rename(partial, name)
}
