package furnish

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/repo/toolchain"
)

// maxGoSeedEntries bounds the time that seeding from the user's Go build cache takes.
const maxGoSeedEntries = 20_000

// seedCaches links the private home to the shared caches, and fills those that the repository needs from the user's.
func (j *job) seedCaches(ctx context.Context, dir string) error {
	seeding, err := flock.Wait(ctx, filepath.Join(j.Options.CacheDir, "seed.lock"), flock.Exclusive)
	if err != nil {
		return err
	}
	defer seeding.Release()
	home, err := os.OpenRoot(j.HomeDir)
	if err != nil {
		return err
	}
	defer home.Close()
	shared, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer shared.Close()

	files := filesNearTop(j.View.Copy)
	for _, c := range toolchain.Caches {
		if err := shared.MkdirAll(c.Place.Path, 0o755); err != nil {
			return err
		}
		if len(c.Place.Variables) == 0 {
			if err := link(home, c.Place.Path, j.sharedCache(c)); err != nil {
				return err
			}
		}
		if slices.ContainsFunc(c.NeededBy, func(name string) bool { return files[name] != nil }) {
			if err := j.seed(ctx, shared, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) seed(ctx context.Context, shared *os.Root, c *toolchain.Cache) error {
	users := j.usersCache(c)
	if c == toolchain.UVCache {
		if err := j.seedWheels(ctx, users, shared); err != nil {
			return err
		}
	}
	switch {
	case c != toolchain.GoBuildCache:
		return errors.Join(dropDeadLinks(shared, c.Place.Path), j.seedDownloads(ctx, users, shared, c))
	case hasEntries(j.sharedCache(c)):
		return dropDeadLinks(shared, c.Place.Path)
	default:
		return seedGoBuilds(ctx, users, shared, c.Place.Path)
	}
}

// filesNearTop returns the paths in the top three levels of a tree, by their base names.
func filesNearTop(dir string) map[string][]string {
	files := map[string][]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // an unreadable directory builds nothing
		}
		files[entry.Name()] = append(files[entry.Name()], path)
		isProjects := entry.Name() != ".git" && !toolchain.ArtifactNamed(entry.Name()).AlwaysIgnored()
		isWanted := isProjects && strings.Count(path, "/") < 2
		if entry.IsDir() && !isWanted {
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// seedDownloads adds what the user's cache has gained. Archives never change, so they are linked; indexes and the
// like are copied, because tools rewrite them in place.
func (j *job) seedDownloads(ctx context.Context, users string, shared *os.Root, c *toolchain.Cache) error {
	return filepath.WalkDir(users, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || ctx.Err() != nil {
			return ctx.Err() // what cannot be read is downloaded when it is needed
		}
		name := strings.TrimPrefix(path[len(users):], "/")
		target := filepath.Join(c.Place.Path, name)
		switch extension := filepath.Ext(path); {
		case entry.IsDir() && matchesAny(c.Unneeded, name):
			return fs.SkipDir
		case j.Options.Seal.Denies(path):
		case entry.IsDir():
			return shared.MkdirAll(target, 0o755)
		case entry.Type() == fs.ModeSymlink:
			return linkIfAbsent(shared, target, path)
		case !entry.Type().IsRegular() || extension == ".lock":
		case slices.Contains(toolchain.ArchiveExtensions, extension):
			return linkIfAbsent(shared, target, path)
		default:
			return copyIfNewer(path, shared, target)
		}
		return nil
	})
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func linkIfAbsent(root *os.Root, name, target string) error {
	if err := root.Symlink(target, name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func copyIfNewer(source string, root *os.Root, name string) error {
	info, err := os.Stat(source)
	if err != nil {
		return skipUnreadable(err)
	}
	if current, err := root.Lstat(name); err == nil && !current.ModTime().Before(info.ModTime()) {
		return nil
	}
	return copyFile(source, root, name, info.Mode(), info.ModTime())
}

// seedGoBuilds starts a build cache from the entries that the user has used most lately. Compiled packages, which are
// the bulk, are linked. The rest is copied, because Go fails on such an entry if the user's Go has cleaned it away.
func seedGoBuilds(ctx context.Context, users string, shared *os.Root, name string) error {
	var entries []fs.FileInfo
	for _, path := range disk.Glob(users, "??/??*-[ad]") {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range entries[:min(len(entries), maxGoSeedEntries)] {
		entry := filepath.Join(info.Name()[:2], info.Name())
		source, target := filepath.Join(users, entry), filepath.Join(name, entry)
		err := cmp.Or(ctx.Err(), shared.MkdirAll(filepath.Dir(target), 0o755))
		switch {
		case err != nil:
		case info.Size() > 32<<10 && isArchive(source):
			err = link(shared, target, source)
		case info.Size() <= largeFile:
			err = copyFile(source, shared, target, info.Mode(), info.ModTime())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isArchive(path string) bool {
	const magic = "!<arch>\n"
	return string(disk.Head(path, int64(len(magic)), 0)) == magic
}

// dropDeadLinks removes the links to what the user's tools have cleaned away, so that it can be made again.
func dropDeadLinks(shared *os.Root, name string) error {
	return fs.WalkDir(shared.FS(), name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 || disk.Exists(shared.Name(), path) {
			return nil // what cannot be read is left to the tool
		}
		return shared.RemoveAll(path)
	})
}
