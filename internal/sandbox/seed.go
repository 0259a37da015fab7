package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// maxGoSeedBytes bounds the first copy of the user's Go build cache.
const maxGoSeedBytes = 512 << 20

// seedCaches links the private home to the shared caches, and fills those that the repository needs from the user's.
func (j *job) seedCaches(ctx context.Context, dir string) error {
	seeding, err := lock(ctx, filepath.Join(j.options.CacheDir, "seed.lock"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer seeding.Close()
	home, err := os.OpenRoot(j.scratch("home"))
	if err != nil {
		return err
	}
	defer home.Close()
	shared, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer shared.Close()

	names := namesNearTop(j.view.Copy)
	for _, c := range caches {
		fresh := !hasEntries(j.sharedCache(c))
		if err := shared.MkdirAll(c.name, 0o755); err != nil {
			return err
		}
		if len(c.variables) == 0 {
			if err := link(home, c.name, j.sharedCache(c)); err != nil {
				return err
			}
		}
		switch users := j.user.cacheDir(c); {
		case !slices.ContainsFunc(c.manifests, func(name string) bool { return names[name] }) || !isDir(users):
		case c.name != goBuilds.name:
			err = seedDownloads(ctx, users, shared, c.name)
		case fresh:
			err = seedGoBuilds(ctx, users, shared, c.name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// namesNearTop returns the names of the files in the top three levels of a tree.
func namesNearTop(dir string) map[string]bool {
	names := map[string]bool{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // an unreadable directory builds nothing
		}
		names[entry.Name()] = true
		if entry.IsDir() && (strings.Count(path, "/") >= 2 || entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// seedDownloads adds what the user's cache has gained. Archives never change, so they are linked; indexes and the
// like are copied, because tools rewrite them in place.
func seedDownloads(ctx context.Context, users string, shared *os.Root, name string) error {
	return filepath.WalkDir(users, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || ctx.Err() != nil {
			return ctx.Err() // what cannot be read is downloaded when it is needed
		}
		target := name + path[len(users):]
		switch extension := filepath.Ext(path); {
		case target == ".cargo/registry/src": // Cargo unpacks its archives here as it needs them
			return fs.SkipDir
		case entry.IsDir():
			return shared.MkdirAll(target, 0o755)
		case !entry.Type().IsRegular() || extension == ".lock":
		case slices.Contains([]string{".jar", ".pom", ".sha1", ".aar", ".zip", ".crate", ".pack"}, extension):
			if err := shared.Symlink(path, target); !errors.Is(err, fs.ErrExist) {
				return err
			}
		default:
			return copyIfNewer(path, shared, target)
		}
		return nil
	})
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

// seedGoBuilds copies the entries that the user has used most lately, and of one day's the smallest first. Links
// would not do: Go fails on those whose targets the user's own Go has cleaned away.
func seedGoBuilds(ctx context.Context, users string, shared *os.Root, name string) error {
	var entries []fs.FileInfo
	for _, path := range glob(users, "??/*-[ad]") {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && len(info.Name()) > 2 {
			entries = append(entries, info)
		}
	}
	now := time.Now()
	days := func(info fs.FileInfo) time.Duration { return now.Sub(info.ModTime()) / (24 * time.Hour) }
	slices.SortFunc(entries, func(a, b fs.FileInfo) int {
		return cmp.Or(cmp.Compare(days(a), days(b)), cmp.Compare(a.Size(), b.Size()))
	})
	room := int64(maxGoSeedBytes)
	for _, info := range entries {
		const block = 4096
		if room -= max(info.Size(), block); room < 0 || ctx.Err() != nil {
			break
		}
		entry := filepath.Join(info.Name()[:2], info.Name())
		target := filepath.Join(name, entry)
		if err := shared.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := copyFile(filepath.Join(users, entry), shared, target, info.Mode(), info.ModTime()); err != nil {
			return err
		}
	}
	return ctx.Err()
}
