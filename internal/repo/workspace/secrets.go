package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/secret"
)

const (
	maxSecretFile = 1 << 20
	maxConfigFile = 64 << 10
	maxConfigs    = 500
)

// Secrets returns the values that are withheld from models.
func (r *Repo) Secrets() *secret.Set { return r.options.Secrets }

// Withheld returns the rules for the files that are withheld from models.
func (r *Repo) Withheld() *secret.Paths { return r.options.Withheld }

// LearnSecrets reads the checkout's secret files and local configuration, so that their values are known
// wherever they turn up. It returns the paths that no model may read, but does not look deep into ignored directories.
func (r *Repo) LearnSecrets(ctx context.Context) (withheld []string, err error) {
	found, err := r.takeInventory(ctx, false)
	if err == nil {
		err = r.addLocalFiles(ctx, found, false)
	}
	if err != nil {
		return nil, err
	}
	secrets := r.Secrets()
	tracked := slices.DeleteFunc(slices.Clone(found.files), func(f file) bool { return !secret.IsFile(f.path) })
	hidden := slices.DeleteFunc(slices.Clone(found.hidden), func(f file) bool { return !secret.IsFile(f.path) })
	paths := filePaths(slices.Concat(found.secrets, tracked, hidden))
	for _, name := range paths {
		secrets.AddFile(name, r.head(name, maxSecretFile))
	}
	var configs []string
	for _, name := range localConfigs(found) {
		if secrets.AddConfig(name, r.head(name, maxConfigFile)) {
			configs = append(configs, name)
		}
	}
	r.findOrdinaryWords(ctx, filePaths(found.files))
	for _, f := range tracked {
		r.Withheld().Judge(f.path, r.head(f.path, maxSecretFile), secrets)
	}
	r.learned.Store(&inventory{secrets: found.secrets, hidden: found.hidden, dirs: found.dirs, configs: newPathSet(configs)})
	refused := slices.DeleteFunc(slices.Concat(found.secrets, found.files, found.ignored), func(f file) bool {
		learnedAndRefused := paths.has(f.path) && r.Withheld().Refuses(f.path)
		return !r.Withheld().Matches(f.path) && !learnedAndRefused
	})
	return filePaths(append(refused, found.hidden...)), nil
}

// secretConfigs returns the ignored configuration files that hold credentials. Git may have them from before they were ignored.
func (r *Repo) secretConfigs() pathSet {
	if found := r.learned.Load(); found != nil {
		return found.configs
	}
	return nil
}

// localConfigs returns the ignored configuration files, and the files that may be private keys under any name.
func localConfigs(found *inventory) (names []string) {
	mayBeKey := func(name string) bool {
		base := path.Base(name)
		return !strings.Contains(base, ".") && unicode.IsLower(rune(base[0])) // Makefile and LICENSE are not
	}
	for _, f := range found.ignored {
		if secret.IsConfig(f.path) || mayBeKey(f.path) {
			names = append(names, f.path)
		}
	}
	for _, f := range found.files {
		if mayBeKey(f.path) {
			names = append(names, f.path)
		}
	}
	// Those at the top come first. The rest are still redacted by their shape.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return names[:min(len(names), maxConfigs)]
}

// head returns the start of one of the user's files. What bungyo cannot read, its commands cannot either.
func (r *Repo) head(name string, limit int64) []byte {
	content := disk.Head(filepath.Join(r.root, name), limit, 0)
	if content == nil && r.clone != nil {
		return r.checkout.head(name, limit)
	}
	return content
}

// findOrdinaryWords looks for the doubtful secrets in the files' paths and the tracked files' text.
func (r *Repo) findOrdinaryWords(ctx context.Context, paths []string) {
	secrets := r.Secrets()
	for _, word := range secrets.Doubtful() {
		for _, name := range paths {
			if strings.Contains(name, word) {
				secrets.Seen(path.Dir(name), word)
				break
			}
		}
	}
	words := secrets.Doubtful()
	if len(words) == 0 {
		return
	}
	out, _ := r.offline().feed(ctx, strings.NewReader(strings.Join(words, "\n")+"\n"), // it fails if nothing matches
		"grep", "--no-color", "--no-line-number", "--no-column", "-I", "-z", "-o", "-w", "-F", "-f", "-")
	for line := range strings.Lines(out) {
		name, word, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		if !r.Withheld().Matches(name) {
			secrets.Seen(name, word)
		}
	}
}

// UnmatchedPatterns returns a complaint about each pattern of hide that matched nothing in [Repo.LearnSecrets].
func (r *Repo) UnmatchedPatterns() (complaints []string) {
	if found := r.learned.Load(); found != nil {
		for _, glob := range r.Withheld().Unmatched(slices.Concat(filePaths(found.hidden), found.dirs)) {
			complaints = append(complaints, "no file matches "+strings.TrimPrefix(glob, "**/")+" in hide; check its spelling")
		}
	}
	return complaints
}

// worktrees returns the directories of the repository's linked worktrees.
func (r *Repo) worktrees() (dirs []string) {
	for _, link := range disk.Glob(r.commonDir, "worktrees/*/gitdir") {
		dotGit := strings.TrimSpace(string(disk.Head(link, maxConfigFile, 0)))
		dirs = append(dirs, filepath.Dir(abspath.From(filepath.Dir(link), dotGit)))
	}
	return dirs
}

// withholds reports whether a file of the tree is kept out of the copy.
func (c *Copy) withholds(name string) bool {
	hiddenSecret := c.hiding && secret.IsFile(name)
	return hiddenSecret || c.repo.Withheld().Hides(name)
}

// holdsHidden reports whether commands must not find something below an ignored directory. The sandbox searches installed packages.
func (r *Repo) holdsHidden(dir string) (found bool) {
	paths := r.Withheld()
	spared := paths.Spared != nil && paths.Spared(dir)
	mayBeDenied := len(paths.Denied) > 0 && !spared
	if len(paths.Hidden) == 0 && !mayBeDenied {
		return false
	}
	_ = fs.WalkDir(os.DirFS(r.root), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case paths.Hides(name):
			found = true
			return fs.SkipAll
		case err == nil && entry.IsDir() && isDependencyDir(entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return found
}
