package furnish

import (
	"path/filepath"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// usersCache returns the directory that a command's cache starts from, which need not exist.
func (j *job) usersCache(c *toolchain.Cache) string {
	switch seal := j.Options.Seal; {
	case seal == nil || !c.Opaque:
		return j.user.cacheDir(c)
	case c == toolchain.GoBuildCache:
		return abspath.Resolve(seal.GoBuilds)
	}
	return j.scratch("none")
}

// sealCaches hides what a seal denies in the caches that the command finds at another path than the user does.
func (j *job) sealCaches() {
	if j.Options.Seal == nil {
		return
	}
	j.Env["UV_NO_SYNC"] = "1" // without its cache, `uv run` cannot build the project again
	for _, c := range toolchain.Caches {
		users, shownAt := j.user.cacheDir(c), j.cachePath(c)
		if c.Opaque || !j.Overlays || shownAt == users {
			continue
		}
		for _, path := range j.Options.Seal.Deny {
			if abspath.Within(users, path) {
				j.HideAt(shownAt+path[len(users):], path)
			}
		}
	}
}

// GoBuilds returns the directory in which a sandbox's commands, run one at a time, have left what Go built.
func GoBuilds(box *sandbox.Sandbox) string {
	j := job{Room: &sandbox.Room{Options: box.Options()}}
	if upper := filepath.Join(j.goBuildLayer(0), "upper"); disk.IsDir(upper) {
		return upper
	}
	return j.sharedCache(toolchain.GoBuildCache)
}
