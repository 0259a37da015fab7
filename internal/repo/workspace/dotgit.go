package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/repo/toolchain"
)

const (
	copyConfig = "bare = false\nquotepath = false\n[gc]\nauto = 0\n[user]\nname = bungyo\nemail = bungyo@localhost\n"
	// The tree holds the files' bytes, so git in the copy must not convert them either.
	copyAttributes = "* -text -filter -ident -working-tree-encoding\n"
)

// gitFiles are the files of a .git, by their paths in it.
type gitFiles map[string]string

// buildGit makes a new .git for the copy. It is built beside the copy, out of any
// command's reach, and never read once it is installed.
func (c *Copy) buildGit(ctx context.Context) error {
	dir := c.slotPath(newGitDir)
	err := errors.Join(
		disk.Remove(dir),
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o700),
		os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
	)
	if err != nil {
		return err
	}
	files := gitFiles{"config": c.repo.store.gitConfig() + copyConfig}
	c.objects = nil
	borrows := !c.hiding && !c.repo.HistoryIsHidden(ctx)
	if borrows {
		if err := c.borrowHistory(ctx, files); err != nil {
			return err
		}
	}
	if c.mirrors && borrows {
		return c.mirrorCheckout(ctx, dir, files)
	}
	if err := c.commitBase(ctx, dir, files); err != nil {
		return err
	}
	return files.write(dir)
}

func (files gitFiles) write(dir string) error {
	for name, content := range files {
		if err := disk.Replace(filepath.Join(dir, name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// commitBase makes HEAD a commit of the base tree, on top of the user's HEAD if they have one.
func (c *Copy) commitBase(ctx context.Context, dir string, files gitFiles) (err error) {
	store := c.repo.store
	tree, parent := c.base, ""
	if len(c.objects) == 0 { // it borrows no history
		if tree, err = c.packWithoutSecrets(ctx, dir); err != nil {
			return err
		}
	} else if head := c.repo.commitOf(ctx, "HEAD"); head != "" {
		parent = "parent " + head + "\n"
	}
	if _, err := store.git.withEnv("GIT_INDEX_FILE="+filepath.Join(dir, "index")).run(ctx, "read-tree", string(tree)); err != nil {
		return err
	}
	who := fmt.Sprintf("bungyo <bungyo@localhost> %d +0000", time.Now().Unix())
	commit, err := store.git.withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects")).hashObject(ctx,
		fmt.Sprintf("tree %s\n%sauthor %s\ncommitter %[3]s\n\nThe files before this change\n", tree, parent, who), "-t", "commit")
	branch := "refs/heads/bungyo"
	for strings.Contains(files["packed-refs"], " "+branch) { // the user has taken the name
		branch += "-work"
	}
	files["HEAD"] = "ref: " + branch + "\n"
	files[branch] = commit + "\n"
	files["info/attributes"] = copyAttributes
	return err
}

func (c *Copy) installGit() error {
	dir, dotGit := c.slotPath(newGitDir), filepath.Join(c.Dir(), ".git")
	excludes := disk.Replace(filepath.Join(dir, "info", "exclude"), []byte(c.excludes()))
	if err := errors.Join(excludes, disk.Remove(dotGit)); err != nil {
		return err
	}
	return os.Rename(dir, dotGit)
}

// SetBase makes git in the copy show the differences from another tree.
func (c *Copy) SetBase(ctx context.Context, base Tree) error {
	return c.use(func(*os.Root) error {
		if c.base == base {
			return nil
		}
		c.base = base
		if err := c.buildGit(ctx); err != nil {
			return err
		}
		return c.installGit()
	})
}

// borrowHistory adds the files that show the user's commits, branches, tags and remote refs.
func (c *Copy) borrowHistory(ctx context.Context, files gitFiles) error {
	r := c.repo
	c.objects = objectDirs(nil, filepath.Join(r.store.path, "objects"))
	c.objects = objectDirs(c.objects, filepath.Join(r.commonDir, "objects"))
	files["objects/info/alternates"] = strings.Join(c.objects, "\n") + "\n"
	files.copyFrom(r.commonDir, "shallow")
	refs, _ := r.offline().run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)") // a damaged ref must not stop work
	var packed strings.Builder
	for line := range strings.Lines(refs) {
		switch fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); {
		case fields[2] != "":
			files[fields[1]] = "ref: " + fields[2] + "\n"
		case c.mirrors || fields[1] != stashRef: // git stash pop must not bring the user's stash into a change
			packed.WriteString(fields[0] + " " + fields[1] + "\n")
		}
	}
	files["packed-refs"] = packed.String()
	return ctx.Err()
}

// objectDirs adds an object directory, and those that it borrows from, to dirs.
func objectDirs(dirs []string, dir string) []string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || slices.Contains(dirs, dir) {
		return dirs
	}
	dirs = append(dirs, dir)
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for other := range strings.SplitSeq(string(alternates), "\n") {
		if !filepath.IsAbs(other) {
			other = filepath.Join(dir, other)
		}
		dirs = objectDirs(dirs, other)
	}
	return dirs
}

// packWithoutSecrets gives the repository in dir its own copy of the base tree, less its secret files.
func (c *Copy) packWithoutSecrets(ctx context.Context, dir string) (Tree, error) {
	store := c.repo.store
	tree, err := store.drop(ctx, c.base, slices.DeleteFunc(slices.Clone(c.tracked), func(name string) bool { return !c.withholds(name) }))
	if err != nil {
		return "", err
	}
	// Git writes a pack in the store and then renames it, which fails across file systems.
	_, err = store.git.withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(dir, "objects"),
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="`+pathEscaper.Replace(filepath.Join(store.path, "objects"))+`"`).
		feed(ctx, strings.NewReader(string(tree)+"\n"), "pack-objects", "-q", "--revs", "--window=0", filepath.Join(dir, "objects", "pack", "pack"))
	return tree, err
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")

// excludes keeps what is not the tree's out of git status, and safe from git clean.
func (c *Copy) excludes() string {
	if c.userExcludes != "" {
		return c.userExcludes + "\n" + excludeLines(c.shown)
	}
	var lines []string
	for _, artifact := range toolchain.Artifacts() {
		isPattern := strings.HasPrefix(artifact.Name, "*")
		neverInTree := artifact.Is(toolchain.Disposable) || artifact.AlwaysIgnored()
		if neverInTree && !isPattern {
			lines = append(lines, artifact.Name)
		}
	}
	return strings.Join(lines, "\n") + "\n" + excludeLines(slices.Concat(c.shown, c.carried))
}

func excludeLines(paths []string) string {
	var lines strings.Builder
	for _, name := range paths {
		lines.WriteString("/" + globEscaper.Replace(name) + "\n")
	}
	return lines.String()
}
