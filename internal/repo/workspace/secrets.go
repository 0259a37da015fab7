package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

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
	var history sync.WaitGroup
	history.Go(func() { r.replacedSecrets(ctx) }) // pastSecrets needs it next, and it can run meanwhile
	found, err := r.takeInventory(ctx, r.ignorer(ctx), false)
	history.Wait()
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
	for _, name := range localConfigs(found) {
		secrets.AddConfig(name, r.head(name, maxConfigFile))
	}
	r.pastSecrets(ctx, paths, maxSecretFile, secrets.AddFile)
	r.findOrdinaryWords(ctx, found.files)
	for _, f := range tracked {
		r.Withheld().Judge(f.path, r.head(f.path, maxSecretFile), secrets)
	}
	r.learned.Store(&inventory{secrets: found.secrets, hidden: found.hidden})
	refused := slices.DeleteFunc(slices.Concat(found.secrets, found.files, found.ignored), func(f file) bool {
		learnedAndRefused := paths.has(f.path) && r.Withheld().Refuses(f.path)
		return !r.Withheld().Matches(f.path) && !learnedAndRefused
	})
	return filePaths(append(refused, found.hidden...)), nil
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
	return disk.Head(filepath.Join(r.root, name), limit, 0)
}

// findOrdinaryWords looks for the doubtful secrets in the files' paths and the tracked files' text.
func (r *Repo) findOrdinaryWords(ctx context.Context, files []file) {
	secrets := r.Secrets()
	for _, word := range secrets.Doubtful() {
		for _, f := range files {
			if strings.Contains(f.path, word) {
				secrets.Seen(path.Dir(f.path), word)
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

// HistoryIsHidden reports whether any commit has a file that commands must not read. Git cannot show a
// history without one of its files, so copies then have none. If git cannot tell, the answer is yes.
func (r *Repo) HistoryIsHidden(ctx context.Context) bool {
	paths := r.Withheld()
	if len(paths.Hidden)+len(paths.Denied) == 0 {
		return false
	}
	if known := r.hiddenHistory.Load(); known != nil {
		return *known
	}
	g := r.offline()
	// Many people have denials, and they should not wait for a search of all history.
	list := []string{"rev-list", "--all"}
	if len(paths.Hidden) == 0 {
		list = append(list, "--max-count="+strconv.Itoa(pastCommits))
	}
	commits, listErr := g.run(ctx, list...)
	args := []string{"diff-tree", "--stdin", "--root", "--no-commit-id", "-r", "-z", "--name-only", "--"}
	out, err := g.feed(ctx, strings.NewReader(commits), append(args, pathspecs(slices.Concat(paths.Hidden, paths.Denied))...)...)
	tracked, _ := g.tracked(ctx, ".")
	hidden := err != nil || listErr != nil || slices.ContainsFunc(append(records(out), tracked...), paths.Hides)
	if ctx.Err() == nil {
		r.hiddenHistory.Store(&hidden)
	}
	return hidden
}

// pathspecs returns patterns for git that match at least what the globs do.
func pathspecs(globs []string) (specs []string) {
	for _, glob := range globs {
		name := path.Base(strings.TrimSuffix(glob, "/**"))
		if strings.ContainsAny(name, "{}") {
			return nil
		}
		specs = append(specs, ":(icase)*"+name, ":(icase)*"+name+"/*")
	}
	return specs
}

// withholds reports whether a file of the tree is kept out of the copy.
func (c *Copy) withholds(name string) bool {
	hiddenSecret := c.hiding && secret.IsFile(name)
	return hiddenSecret || c.repo.Withheld().Hides(name)
}

// holdsHidden reports whether commands must not find something below an ignored directory. Installed packages are not searched.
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
