package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
)

// Claude Code follows imports this deep.
const maxImportDepth = 5

// Conventions returns the instructions that govern paths: the user's own, then those of the directories
// from the top of the disk down to paths, each followed by the files that it imports with @path.
// The same content comes once. Paths may be refs or globs, and need not exist.
// Files that may not be served are left out; [Files.SetUp] names them.
func (f *Files) Conventions(ctx context.Context, paths []string) ([]Excerpt, error) {
	l := f.loader(ctx)
	found := l.conventions(paths)
	for _, failure := range l.failedImports {
		f.warn("ignored in " + failure)
	}
	return found, ctx.Err()
}

func (l *loader) conventions(paths []string) []Excerpt {
	dirs := l.directories(paths)
	l.excluded = l.claudeExcludes()
	for _, dir := range l.userDir("CODEX_HOME", ".codex") {
		l.addAgentsFile(l.list(dir))
	}
	for _, dir := range l.userDir("CLAUDE_CONFIG_DIR", ".claude") {
		l.addClaudeDir(dir, ".", dirs)
	}
	if dir := l.view.opts.UserDir; dir != "" {
		l.addAgentsFile(l.list(dir))
	}
	l.addAncestors(dirs)
	for _, dir := range dirs {
		files := l.list(dir)
		if len(files) == 0 {
			continue
		}
		l.addAgentsFile(files)
		l.add(named(files, "CLAUDE.md"), 0)
		l.addClaudeDir(path.Join(dir, ".claude"), dir, dirs)
		l.add(named(files, ".cursorrules"), 0)
		l.addCursorRules(dir, dirs)
		l.add(named(files, "CLAUDE.local.md"), 0)
	}
	return l.found
}

// addAncestors adds what Claude Code reads in the directories above the checkout. Codex reads nothing there.
func (l *loader) addAncestors(paths []string) {
	if l.view.opts.UserDir == "" {
		return
	}
	defer func() { l.bound = "" }()
	dir := "/"
	for name := range strings.SplitSeq(l.view.checkout[1:], "/") {
		if dir != l.view.home && disk.Exists(dir, ".git") {
			l.bound = dir
		}
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o002 == 0 {
			l.add(path.Join(dir, "CLAUDE.md"), 0)
			if dir != l.view.home { // that one is read already
				l.addClaudeDir(path.Join(dir, ".claude"), ".", paths)
			}
			l.add(path.Join(dir, "CLAUDE.local.md"), 0)
		} else if disk.Exists(dir, "CLAUDE.md") {
			l.ignore("%s: any user of this machine could have put it there", path.Join(dir, "CLAUDE.md"))
		}
		dir = path.Join(dir, name)
	}
}

// claudeExcludes returns the globs of the instructions that Claude Code's settings leave out.
func (l *loader) claudeExcludes() (globs []string) {
	files := append(l.userDir("CLAUDE_CONFIG_DIR", ".claude", "settings.json"), ".claude/settings.json", ".claude/settings.local.json")
	for _, name := range files {
		var settings struct{ ClaudeMdExcludes []string }
		if doc := l.loadQuietly(name); doc != nil && strings.Contains(doc.text, "claudeMdExcludes") {
			if err := json.Unmarshal([]byte(doc.text), &settings); err != nil {
				l.ignore("%s: claudeMdExcludes: %v", doc.name, err)
			}
		}
		globs = append(globs, settings.ClaudeMdExcludes...)
	}
	return globs
}

// directories returns the root, the paths and all that lies between, root first.
func (l *loader) directories(paths []string) []string {
	dirs := map[string]bool{}
	for _, name := range paths {
		name, err := l.view.normal(name)
		if err != nil || !isOwn(name) || l.view.installed.IsDependency(name) {
			continue
		}
		for ; name != "."; name = path.Dir(name) {
			dirs[name] = true
		}
	}
	return append([]string{"."}, slices.Sorted(maps.Keys(dirs))...)
}

// addAgentsFile adds a directory's AGENTS.md or, as Codex does, an override that is not empty in its place.
func (l *loader) addAgentsFile(files []string) {
	name := named(files, "AGENTS.md")
	if override := named(files, "AGENTS.override.md"); override != "" {
		if doc := l.load(override); doc != nil && strings.TrimSpace(doc.text) != "" {
			if replaced, err := l.locate(name); name != "" && err == nil {
				l.ignore("%s: %s takes its place", replaced.name, doc.name)
			}
			name = override
		}
	}
	l.add(name, 0)
}

// addClaudeDir adds the instructions in a .claude directory, whose globs begin at base.
func (l *loader) addClaudeDir(dir, base string, paths []string) {
	l.add(named(l.list(dir), "CLAUDE.md"), 0)
	for _, name := range l.walk(path.Join(dir, "rules"), ".md") {
		if doc := l.load(name); doc != nil {
			front, _ := splitFrontmatter(doc.text)
			l.ignoreOtherKeys(doc, front, "paths", "description")
			if globs := front.globs("paths"); len(globs) == 0 || l.applies(doc, globs, base, paths) {
				l.add(name, 0)
			}
		}
	}
}

// addCursorRules adds the rules that apply always or by glob. The others are skills.
func (l *loader) addCursorRules(dir string, paths []string) {
	for _, name := range l.walk(path.Join(dir, ".cursor/rules"), ".mdc") {
		if doc := l.load(name); doc != nil {
			front, _ := splitFrontmatter(doc.text)
			globs := front.globs("globs")
			for i, glob := range globs {
				if !strings.Contains(glob, "/") { // Cursor matches it at any depth
					globs[i] = "**/" + glob
				}
			}
			always := front.flag("alwaysapply", false)
			matched := !always && len(globs) > 0 && l.applies(doc, globs, dir, paths)
			if always || matched {
				l.add(name, 0)
			}
		}
	}
}

// applies reports whether one of a rule's globs, from base or from the root, matches a path below base.
func (l *loader) applies(rule *document, globs []string, base string, paths []string) bool {
	for _, glob := range globs {
		glob = norm.NFC.String(strings.Trim(path.Clean(glob), "/"))
		if !doublestar.ValidatePattern(glob) {
			l.ignore("%s: %s is not a valid glob", rule.name, glob)
		}
		for _, name := range paths {
			rel, ok := abspath.Relative(base, name)
			matches := doublestar.MatchUnvalidated(glob, norm.NFC.String(rel)) || doublestar.MatchUnvalidated(glob, norm.NFC.String(name))
			if ok && rel != "." && matches {
				return true
			}
		}
	}
	l.Rules = append(l.Rules, rule.name)
	return false
}

// add adds a file, unless name is empty, and what it imports.
func (l *loader) add(name string, depth int) {
	if name == "" {
		return
	}
	doc := l.load(name)
	if doc == nil {
		return
	}
	if slices.ContainsFunc(l.excluded, func(glob string) bool { return doublestar.MatchUnvalidated(glob, l.absolute(name)) }) {
		l.ignore("%s: claudeMdExcludes in Claude Code's settings leaves it out", doc.name)
		return
	}
	if !strings.HasPrefix(strings.ToUpper(path.Base(name)), "AGENTS.") { // Codex keeps comments
		doc = newDocument(doc.name, withoutComments(doc.text))
	}
	_, content := splitFrontmatter(doc.text)
	if l.seen[content] || content == "" {
		return
	}
	imports := Mentions(content)
	// A file that only points at another says nothing of its own.
	if len(imports) != 1 || content != "@"+imports[0].Name() {
		l.seen[content] = true
		l.found = append(l.found, doc.whole())
	}
	l.addImports(name, doc.name, content, depth)
}

// addImports adds the files that a text imports. shown is the name by which the user knows the text's file.
func (l *loader) addImports(name, shown, content string, depth int) {
	exists := func(dir string) bool { return disk.Exists(path.Dir(l.absolute(name)), dir) }
	for _, m := range Mentions(content) {
		target, err := l.findImport(name, m)
		hasOwnLine := strings.Contains("\n"+content+"\n", "\n@"+m.Name()+"\n")
		mayBeText := target == "" && !hasOwnLine // such as a person, a decorator or a package
		if err == nil && depth == maxImportDepth {
			err = fmt.Errorf("it is over %d imports deep", maxImportDepth)
		}
		if err == nil {
			l.add(target, depth+1)
		} else if !mayBeText || m.NamesFile(exists) {
			failure := fmt.Sprintf("%s: the import @%s: %v", shown, m.Name(), err)
			l.ignore("%s", failure)
			l.failedImports = append(l.failedImports, failure)
		}
	}
}

// findImport returns the first spelling of an import that exists, or "". One that names a heading imports the whole file.
func (l *loader) findImport(from string, m Mention) (target string, err error) {
	file, _, _ := strings.Cut(m.Name(), "#")
	for _, target = range slices.Concat(m.Spellings, []string{file}) {
		if rest, inHome := strings.CutPrefix(target, "~/"); inHome {
			target = path.Join("/", l.view.home, rest)
		}
		target = abspath.From(path.Dir(from), target)
		if !path.IsAbs(from) {
			target, err = l.importedByRepository(from, target)
		}
		if target == "" {
			continue
		}
		var p place
		if p, err = l.locate(target); !errors.Is(err, fs.ErrNotExist) {
			if err == nil {
				_, err = p.read()
			}
			return target, err
		}
	}
	return "", err
}

// importedByRepository keeps a repository's file, which may be a stranger's, to what models may read anyway.
// A CLAUDE.local.md that git ignores is the user's, and may also import their other Markdown files.
func (l *loader) importedByRepository(from, target string) (string, error) {
	if name, err := l.view.normal(target); err == nil && !strings.HasPrefix(name, depPrefix) {
		return name, nil
	}
	if path.Base(from) == "CLAUDE.local.md" && path.Ext(target) == ".md" && l.view.opts.UserDir != "" {
		if files, err := l.view.list(); err == nil && !slices.Contains(files, from) {
			return l.absolute(target), nil
		}
	}
	return "", errors.New("a repository's file cannot import from outside it, unless sandbox_read lists that directory")
}
