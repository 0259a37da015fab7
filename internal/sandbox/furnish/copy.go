package furnish

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// showCopy makes the user's ignored files work in the copy. An earlier command may have planted links anywhere in
// the copy, so all writing goes through an os.Root.
func (j *job) showCopy(ctx context.Context) error {
	root, err := os.OpenRoot(j.View.Copy)
	if err != nil {
		return err
	}
	j.Afterwards(root.Close)
	if err := j.showIgnored(ctx, root); err != nil {
		return err
	}
	j.showPython()
	return errors.Join(j.showPoetryEnvironments(ctx), j.showHooks(), j.relocatePlugAndPlay(root))
}

// showIgnored brings each ignored path into the copy once after a Reset, and remembers in Scratch what it did.
func (j *job) showIgnored(ctx context.Context, root *os.Root) error {
	brought := readManifest(j.View.Scratch).Brought
	known := len(brought)
	for _, name := range j.ignoredNames() {
		a, ok := brought[name]
		if !ok {
			var err error
			if a, err = j.importIgnored(ctx, root, name); err != nil {
				return fmt.Errorf("bring %s into the copy: %w", name, err)
			}
			brought[name] = a
		}
		if err := j.arrange(root, name, a); err != nil {
			return fmt.Errorf("show %s in the copy: %w", name, err)
		}
	}
	if len(brought) == known {
		return nil
	}
	return manifest{j.View.Copy, j.savedDir(), brought}.write(j.View.Scratch)
}

// ignoredNames returns the view's ignored paths, less those that are private or lie inside another.
func (j *job) ignoredNames() (names []string) {
	private := slices.Concat([]string{j.View.Copy, j.View.Scratch, j.Options.CacheDir}, j.user.credentials())
	for _, path := range j.Options.Hide {
		private = append(private, abspath.Resolve(path))
	}
	private = slices.DeleteFunc(private, func(path string) bool { return !abspath.Within(j.View.Root, path) })
	all := slices.Clone(j.View.Ignored)
	if disk.Exists(j.View.Copy, "Cargo.toml") && !disk.Exists(j.View.Root, "target") {
		all = append(all, "target") // so that the copy's own build is saved between uses
	}
	slices.Sort(all)
	for _, name := range all {
		name = filepath.Clean(name)
		path := filepath.Join(j.View.Root, name)
		overlaps := func(other string) bool { return abspath.Within(other, path) || abspath.Within(path, other) }
		if filepath.IsLocal(name) && name != "." && !abspath.WithinAny(names, name) && !slices.ContainsFunc(private, overlaps) {
			names = append(names, name)
		}
	}
	return names
}

// arrange adds the rules for an ignored path.
func (j *job) arrange(root *os.Root, name string, a arrangement) error {
	source, path := filepath.Join(j.View.Root, name), filepath.Join(j.Top, name)
	switch a.Method {
	case absent:
		return nil
	case copied:
		j.Show(a.Shown...)
		return nil
	case linked:
		j.Show(source)
		path = source
	case mounted:
		if ok, err := j.makeMountPoint(root, name); !ok {
			return err
		}
		if !j.Overlays || !disk.IsDir(source) {
			j.ShowAt(path, source)
		} else if err := j.Layer(path, ignoredLayer(j.View, name), source); err != nil {
			return err
		}
	}
	for _, secret := range a.Secrets {
		j.HideAt(filepath.Join(path, secret))
	}
	return nil
}

// makeMountPoint reports false if the user's path is gone, or the copy has put something else in its place.
func (j *job) makeMountPoint(root *os.Root, name string) (ok bool, err error) {
	source, err := os.Lstat(filepath.Join(j.View.Root, name))
	if err != nil || !disk.IsPlainDir(root, filepath.Dir(name)) {
		return false, skipUnreadable(err)
	}
	current, err := root.Lstat(name)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return err == nil && current.Mode().Type() == source.Mode().Type(), err
	case source.IsDir():
		err = root.Mkdir(name, 0o755)
	default:
		err = root.WriteFile(name, nil, 0o644)
		j.PutBack(func() error { return root.RemoveAll(name) }) // it must not be mistaken for the user's file
	}
	return err == nil, err
}
