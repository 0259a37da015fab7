package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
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
	r, dir, packs := c.repo, c.slotPath(newGitDir), filepath.Join(c.slotPath(objectsDir), "pack")
	err := errors.Join(
		disk.Remove(dir),
		disk.Remove(packs),
		disk.MakeDirs(filepath.Join(dir, objectsDir, "pack"), filepath.Join(dir, "refs"), packs),
	)
	p := &past{hidden: true}
	if err == nil && !c.hiding {
		p, err = r.readPast(ctx, packs)
	}
	if err != nil {
		return err
	}
	files := gitFiles{"config": r.store.gitConfig() + copyConfig}
	c.objects = nil
	if !p.hidden {
		c.objects = []string{c.slotPath(objectsDir)}
		maps.Copy(files, p.refs)
		files["objects/info/alternates"] = c.slotPath(objectsDir) + "\n"
	}
	if c.mirrors && !p.hidden {
		_, err := c.learnUncommitted(ctx, p, c.base)
		return errors.Join(err, c.packMissing(ctx, p.index), c.mirrorCheckout(ctx, dir, files, p))
	}
	if err := c.commitBase(ctx, dir, files, p); err != nil {
		return err
	}
	return files.write(dir)
}

// learnUncommitted returns the files and directories of a tree that the copy's history may lack, and learns
// their secrets: the user may have edited a tracked secret file since the run began.
func (c *Copy) learnUncommitted(ctx context.Context, p *past, tree Tree) ([]delta, error) {
	r, packed := c.repo, p.head
	if p.hidden || r.isPartialClone() { // which may have fetched HEAD's files after that was packed
		packed = ""
	}
	uncommitted, err := r.reading(r.store.objects()).raw(ctx, "diff-tree", "-t", "--diff-filter=d", r.orEmpty(packed), string(tree))
	return uncommitted, errors.Join(err, r.learnVersions(ctx, r.store.git, uncommitted))
}

// packMissing gives the new .git those of the versions that the history lacks.
func (c *Copy) packMissing(ctx context.Context, versions []delta) error {
	objects := filepath.Join(c.slotPath(newGitDir), objectsDir)
	ids := newIDs(slices.DeleteFunc(versions, func(d delta) bool { return d.To.isSubmodule() }))
	_, missing, err := c.repo.store.over(objects, c.objects).lookUp(ctx, newPathSet(ids), "")
	if err != nil {
		return err
	}
	g := c.repo.reading(objects)
	available, _, err := g.lookUp(ctx, missing, "")
	if err != nil || len(available) == 0 {
		return err
	}
	return g.pack(ctx, objects, func(w *bufio.Writer) error {
		_, err := w.WriteString(strings.Join(available, "\n") + "\n")
		return err
	})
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
func (c *Copy) commitBase(ctx context.Context, dir string, files gitFiles, p *past) error {
	store := c.repo.store
	tree, err := c.packBase(ctx, p)
	if err != nil {
		return err
	}
	parent := ""
	if !p.hidden && p.head != "" {
		parent = "parent " + p.head + "\n"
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
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lock == nil {
		return errReleased
	}
	if c.base == base {
		return nil
	}
	c.base = base
	if err := c.buildGit(ctx); err != nil {
		return err
	}
	return c.installGit()
}

// refFiles returns the files that show the user's branches, tags and remote refs. A ref to a bare tree or file is
// left out, and so is the stash: git stash pop must not bring that into a change.
func (r *Repo) refFiles(ctx context.Context) gitFiles {
	files := gitFiles{}
	files.copyFrom(r.commonDir, "shallow")
	// A damaged ref must not stop work.
	refs, _ := r.offline().run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref) %(objecttype) %(*objecttype)")
	var packed strings.Builder
	for line := range strings.Lines(refs) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		switch id, name, target, kinds := fields[0], fields[1], fields[2], fields[3:]; {
		case target != "":
			files[name] = "ref: " + target + "\n"
		case name != stashRef && !slices.Contains(kinds, "tree") && !slices.Contains(kinds, "blob"):
			packed.WriteString(id + " " + name + "\n")
		}
	}
	files["packed-refs"] = packed.String()
	return files
}

// packBase gives the new .git the base tree, less the files that are withheld from the copy, and returns that.
func (c *Copy) packBase(ctx context.Context, p *past) (Tree, error) {
	tree := c.base
	uncommitted, err := c.learnUncommitted(ctx, p, tree) // a history has no withheld file
	withheld := deltaPaths(slices.DeleteFunc(slices.Clone(uncommitted), func(d delta) bool {
		return d.To.Mode == modeTree || !c.withholds(d.Path)
	}))
	if err == nil && len(withheld) > 0 {
		if tree, err = c.repo.Without(ctx, tree, withheld); err == nil {
			uncommitted, err = c.learnUncommitted(ctx, p, tree)
		}
	}
	if err != nil {
		return "", err
	}
	return tree, c.packMissing(ctx, append(uncommitted, delta{To: version{modeTree, string(tree)}}))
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
