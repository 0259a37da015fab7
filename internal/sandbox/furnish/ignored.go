package furnish

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
)

// An arrangement says how an ignored path of the user's appears in the copy.
type arrangement struct {
	Method  method
	Secrets []string // secret files below it, to be hidden
	Shown   []string // what it needs outside the checkout
}

type method int

const (
	absent  method = iota // the copy makes its own
	copied                // the copy has a private copy of it
	linked                // as copied, but large parts are links to the user's, which are read-only
	mounted               // through an overlay, or read-only where that cannot be
)

// A size is a number of files and their bytes.
type size struct {
	files int
	bytes int64
}

func (s size) exceeds(limit size) bool { return s.files > limit.files || s.bytes > limit.bytes }

var (
	// smallTree is copied even where it could be mounted, because a mount point cannot be removed and build scripts
	// often start with `rm -rf dist`.
	smallTree = size{files: 2_000, bytes: 64 << 20}
	// tinyTree is the same for installed packages, of which a workspace has a directory for every member.
	tinyTree = size{files: 100, bytes: 4 << 20}
	// largeTree is the most that is copied whole.
	largeTree = size{files: 200_000, bytes: 1 << 30}
)

// measure returns the size of a tree, or some size beyond limit.
func measure(dir string, limit size) (total size) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be read is not copied either
		}
		total.files++
		if info, err := entry.Info(); err == nil {
			total.bytes += info.Size()
		}
		if total.exceeds(limit) {
			return fs.SkipAll
		}
		return nil
	})
	return total
}

// HoldsDependencies reports whether dir holds installed packages, and not build output.
// Their key and certificate files are public.
func HoldsDependencies(dir string) bool {
	if toolchain.ArtifactNamed(filepath.Base(dir)).Is(toolchain.Packages, toolchain.EnvironmentPackages) {
		return true
	}
	return holdsAny(dir, toolchain.EnvironmentMarks)
}

func holdsAny(dir string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return disk.Exists(dir, name) })
}

// isRebuilt reports whether a tool makes dir by itself, and could be misled by one made for other sources or paths.
func isRebuilt(dir string) bool {
	name := filepath.Base(dir)
	if HoldsDependencies(dir) || toolchain.ArtifactNamed(name).AlwaysIgnored() {
		return false // tox and others mark what they installed as a cache, but need the network to make it again
	}
	isMavenTarget := name == "target" && disk.Exists(dir, "../pom.xml")
	return name == "__pycache__" || isMavenTarget || disk.Exists(dir, toolchain.CacheMark)
}

func worthMounting(dir string) bool {
	limit := smallTree
	if HoldsDependencies(dir) {
		limit = tinyTree
	}
	return measure(dir, limit).exceeds(limit)
}

// importIgnored decides how an ignored path will appear in the copy, and copies it if it is to be copied.
func (j *job) importIgnored(ctx context.Context, root *os.Root, name string) (arrangement, error) {
	source := filepath.Join(j.View.Root, name)
	canLayer := j.Overlays && disk.IsDir(source)
	if isCargoTarget(source) && !canLayer && disk.IsPlainDir(root, filepath.Dir(name)) {
		return arrangement{}, j.restoreCargoTarget(root, name)
	}
	info, err := os.Lstat(source)
	if err != nil {
		return arrangement{}, skipUnreadable(err)
	}
	m := mirror{from: j.View.Root, to: j.Top, withholds: j.Options.Withholds}
	isSecret := m.keepsBack(source, info.IsDir(), mirrorScope{})
	if isSecret || root.MkdirAll(filepath.Dir(name), 0o755) != nil || !disk.IsPlainDir(root, filepath.Dir(name)) {
		return arrangement{}, nil
	}
	a := arrangement{Method: copied}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		if target := abspath.Resolve(source); HoldsDependencies(target) && !abspath.Within(j.View.Root, target) {
			a.Shown = []string{target}
		}
	case j.Overlays && isCargoTarget(source):
		return arrangement{Method: mounted}, pinFingerprints(ctx, source, filepath.Join(ignoredLayer(j.View, name), "upper"))
	case isRebuilt(source):
		return arrangement{}, nil
	case j.Overlays && worthMounting(source):
		return arrangement{Method: mounted, Secrets: m.findSecrets(source, mirrorScope{})}, nil
	default:
		total := measure(source, size{largeTree.files, math.MaxInt64})
		if total.exceeds(largeTree) {
			a = arrangement{Method: linked, Secrets: m.findSecrets(source, mirrorScope{})}
			// Installed packages are never linked whole: their links and launchers must lead to the copy.
			m.linkLarge = true
			m.linkAll = total.files > largeTree.files && !HoldsDependencies(source)
		}
		if a.Method == linked && j.Tier == sandbox.Full { // there the user's path is the copy's own
			return arrangement{Method: mounted, Secrets: a.Secrets}, nil
		}
	}
	if j.Tier != sandbox.None {
		m.storeFrom = j.user.cacheDir(toolchain.PNPMStore)
		m.storeTo = j.cachePath(toolchain.PNPMStore)
	}
	j.restoreSaved(name)
	return a, m.sync(ctx, source, root, name, mirrorScope{})
}

// findSecrets returns the paths below dir that [mirror.keepsBack], relative to dir.
func (m mirror) findSecrets(dir string, scope mirrorScope) (names []string) {
	scope = scope.enter(dir)
	if scope.dependencies && m.withholds == nil {
		return nil
	}
	entries, _ := os.ReadDir(dir) // the command cannot read it either
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Type()&fs.ModeSymlink != 0:
		case m.keepsBack(path, entry.IsDir(), scope):
			names = append(names, entry.Name())
		case entry.IsDir():
			for _, name := range m.findSecrets(path, scope) {
				names = append(names, filepath.Join(entry.Name(), name))
			}
		}
	}
	return names
}

// SecretsBelow returns the paths that commands must not find below some directories, given the checkout's root.
func SecretsBelow(s *sandbox.Sandbox, root string, dirs []string) (paths []string) {
	m := mirror{from: root, withholds: s.Withholds()}
	for _, dir := range dirs {
		for _, name := range m.findSecrets(dir, mirrorScope{}) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
