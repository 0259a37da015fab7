package furnish

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/repo/toolchain"
)

// cacheDir returns the user's own directory for a cache.
func (u *user) cacheDir(c *toolchain.Cache) string {
	if len(c.Place.Variables) > 0 && filepath.IsAbs(u.goSetting(c.Place.Variables[0])) {
		return abspath.Resolve(u.goSetting(c.Place.Variables[0]))
	}
	gopath, _, _ := strings.Cut(u.goSetting("GOPATH"), ":")
	if c == toolchain.GoModuleCache && filepath.IsAbs(gopath) {
		return abspath.Resolve(filepath.Join(gopath, "pkg/mod"))
	}
	return abspath.Resolve(u.find(c.Place))
}

// cachePath is where the command finds a cache.
func (j *job) cachePath(c *toolchain.Cache) string {
	switch dir := j.usersCache(c); {
	case !j.Overlays:
		return j.sharedCache(c)
	case len(c.Place.Variables) == 0:
		return filepath.Join(j.Home, c.Place.Path)
	case disk.IsDir(dir) && !abspath.Within(j.View.Root, dir):
		return dir // tools record these paths, and key their results by them
	default:
		return filepath.Join(j.Home, ".caches", c.Place.Path) // the usual place may lie in a read-only toolchain
	}
}

// sharedCache is the directory that all of the repository's sandboxes share for a cache.
func (j *job) sharedCache(c *toolchain.Cache) string {
	return filepath.Join(j.Options.CacheDir, "caches", "shared", c.Place.Path)
}

// warmCaches gives the command caches that start from the user's and never write to them.
func (j *job) warmCaches(ctx context.Context) error {
	if err := disk.MakeDirs(j.Options.CacheDir); err != nil {
		return err
	}
	if err := trimCaches(j.Options.CacheDir, maxCacheBytes); err != nil {
		return err
	}
	if err := j.Lock(ctx, filepath.Join(j.Options.CacheDir, "lock"), flock.Shared); err != nil {
		return err
	}

	delete(j.Env, "npm_config_cache")
	delete(j.Env, "NPM_CONFIG_CACHE")
	j.Env["GOPATH"] = filepath.Join(j.Home, "go")
	for _, c := range toolchain.Caches {
		for _, variable := range c.Place.Variables {
			delete(j.Env, variable)
		}
		if len(c.Place.Variables) > 0 && c != toolchain.PNPMStore { // npm warns of pnpm's variable, so a file names the store
			j.Env[c.Place.Variables[0]] = j.cachePath(c)
		}
	}
	if j.Overlays {
		return j.layerCaches()
	}
	return j.shareCaches(ctx)
}

// layerCaches mounts an overlay on each cache. An upper directory serves one sandbox at a time, so each copy has its
// own. What a command downloads is then linked into a shared lower directory, where other copies find it.
func (j *job) layerCaches() error {
	for _, c := range toolchain.Caches {
		layer, shared := j.scratch("layers", c.Place.Path), j.sharedCache(c)
		if c == toolchain.GoBuildCache { // its entries never go stale, so they outlast Reset
			var err error
			if layer, err = j.claimGoBuildLayer(); err != nil {
				return err
			}
		}
		lower := []string{shared}
		if users := j.usersCache(c); disk.IsDir(users) {
			lower = []string{users, shared}
		} else if j.Offline && c != toolchain.GoBuildCache && !hasEntries(shared) {
			continue // there is nothing to show, and the private home takes what is written
		}
		if err := errors.Join(disk.MakeDirs(shared), j.Layer(j.cachePath(c), layer, lower...)); err != nil {
			return err
		}
		if !j.Offline && c != toolchain.GoBuildCache {
			j.Afterwards(func() error { return publish(filepath.Join(layer, "upper"), shared) })
		}
	}
	return nil
}

func (j *job) goBuildLayer(number int) string {
	return filepath.Join(j.Options.CacheDir, "caches", "go-build", strconv.Itoa(number))
}

// claimGoBuildLayer takes the first layer that no other command is using, and so the warmest, whichever copy this is.
func (j *job) claimGoBuildLayer() (string, error) {
	for number := 0; ; number++ {
		layer := j.goBuildLayer(number)
		lock, err := flock.Try(layer+".lock", flock.Exclusive)
		if err == nil {
			j.Afterwards(func() error { lock.Release(); return nil })
		}
		if !errors.Is(err, flock.ErrHeld) {
			return layer, err
		}
	}
}

func hasEntries(dir string) bool {
	file, err := os.Open(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	names, _ := file.Readdirnames(1) // an empty directory is an error
	return len(names) > 0
}

// publish links the files of an upper directory into a shared one, which no command can write to.
func publish(upper, shared string) error {
	return filepath.WalkDir(upper, func(path string, entry fs.DirEntry, err error) error {
		target := shared + path[len(upper):]
		switch {
		case err != nil: // the command made it unreadable
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type().IsRegular():
			// Other copies download again what is missing, as when the caches are on another disk.
			_ = os.Remove(target)
			_ = os.Link(path, target)
		}
		return nil
	})
}

// shareCaches is for where there are no overlays. Sandboxes share one directory for each cache, as the tools expect
// of a user's processes, and it is seeded from the user's.
func (j *job) shareCaches(ctx context.Context) error {
	shared := filepath.Join(j.Options.CacheDir, "caches", "shared")
	if !disk.IsDir(shared) { // new, or emptied
		if err := errors.Join(disk.MakeDirs(shared), disk.Remove(j.scratch("caches.ready"))); err != nil {
			return err
		}
	}
	j.AllowWrites(shared)
	for _, c := range toolchain.Caches {
		if c.NeededBy != nil {
			j.Show(j.usersCache(c))
		}
	}
	j.shareGoModules()
	return once(j.scratch("caches.ready"), func() error { return j.seedCaches(ctx, shared) })
}

// shareGoModules uses the user's module cache, read-only, until a command with the network has downloaded a module.
// From then on Go copies from the user's cache as from a proxy.
func (j *job) shareGoModules() {
	users := j.user.cacheDir(toolchain.GoModuleCache)
	j.Show(users)
	switch {
	case !j.Offline || !disk.IsDir(users):
	case disk.IsDir(j.sharedCache(toolchain.GoModuleCache), "cache/download"):
		local := url.URL{Scheme: "file", Path: filepath.Join(users, "cache/download")}
		j.Env["GOPROXY"] = local.String() + "," + cmp.Or(
			j.user.goSetting("GOPROXY"),
			"direct",
		) // without the network, this only affects the error message
		j.Env["GONOPROXY"] = "none"
	default:
		j.Env["GOMODCACHE"] = users
	}
}
