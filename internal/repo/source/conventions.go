package source

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/lazy"
)

// Claude Code follows imports this deep.
const maxImportDepth = 5

// Conventions returns the instructions that govern paths: the user's own, then those of the root and
// of the directories above or at paths, each followed by the files that it imports with @path.
// The same content comes once. Paths may be refs or globs, and need not exist.
// Files that may not be served are left out; [Files.SetUp] names them.
func (f *Files) Conventions(ctx context.Context, paths []string) ([]Excerpt, error) {
	return f.loader(ctx).conventions(paths), ctx.Err()
}

func (l *loader) conventions(paths []string) []Excerpt {
	dirs := l.directories(paths)
	for _, dir := range l.userDir("CODEX_HOME", ".codex") {
		l.addAgentsFile(l.list(dir))
	}
	for _, dir := range l.userDir("CLAUDE_CONFIG_DIR", ".claude") {
		l.addClaudeDir(dir, ".", dirs)
	}
	if dir := l.view.source.opts.UserDir; dir != "" {
		l.addAgentsFile(l.list(dir))
	}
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
			always := front.is("alwaysapply", "true")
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
		glob = strings.Trim(path.Clean(glob), "/")
		if !doublestar.ValidatePattern(glob) {
			l.ignore("%s: %s is not a valid glob", rule.name, glob)
		}
		for _, name := range paths {
			rel, ok := abspath.Relative(base, name)
			matches := doublestar.MatchUnvalidated(glob, rel) || doublestar.MatchUnvalidated(glob, name)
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
	_, content := splitFrontmatter(doc.text)
	imports := importsOf(content)
	// A file that only points at another says nothing of its own.
	if len(imports) != 1 || content != "@"+imports[0] {
		if l.seen[content] || content == "" {
			return
		}
		l.seen[content] = true
		l.found = append(l.found, doc.whole())
	}
	for _, written := range imports {
		target, err := l.importTarget(name, written)
		switch {
		case errors.Is(err, fs.ErrNotExist) && !strings.EqualFold(path.Ext(written), ".md"): // a person or a package
		case err != nil:
			l.ignore("%s: the import @%s: %v", doc.name, written, err)
		case depth == maxImportDepth:
			l.ignore("%s: the import @%s is over %d imports deep", doc.name, written, maxImportDepth)
		default:
			l.add(target, depth+1)
		}
	}
}

// importTarget returns the file that an import names. Only the user's own files may import from outside the repository.
func (l *loader) importTarget(from, target string) (string, error) {
	if rest, inHome := strings.CutPrefix(target, "~/"); inHome {
		target = path.Join("/", l.view.home, rest)
	} else if !path.IsAbs(target) {
		target = path.Join(path.Dir(from), target)
	}
	if !path.IsAbs(from) {
		own, err := l.view.normal(target)
		if err != nil || !isOwn(own) {
			return "", errors.New("a repository's file cannot import from outside it")
		}
		target = own
	}
	_, err := l.locate(target)
	return target, err
}

// markdownCode matches a fenced block, or a code span. A backtick with no partner on its line begins neither.
var markdownCode = lazy.Regexp("(?ms)^[ \t]*```[^`\n]*$.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|``[^\n]+?``|`[^`\n]+`")

// importsOf returns the @paths of a Markdown text that are not in code.
func importsOf(markdown string) []string {
	var imports []string
	if !strings.Contains(markdown, "@") {
		return nil
	}
	for word := range strings.FieldsSeq(markdownCode().ReplaceAllString(markdown, " ")) {
		if target, ok := strings.CutPrefix(strings.TrimRight(word, ".,;:!?)"), "@"); ok && target != "" {
			imports = append(imports, target)
		}
	}
	return imports
}
