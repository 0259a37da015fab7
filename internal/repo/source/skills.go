package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/text"
)

const (
	skillPrefix      = "skill:"
	maxCategoryDepth = 4
)

// agentDirs are where a repository keeps skills and commands.
var agentDirs = []string{".claude", ".agents", ".codex"}

// A Skill is a text that is used on demand: an Agent Skill, a custom command, or a Cursor rule with no globs.
type Skill struct {
	Name, Description, ArgumentHint string
	Path, Body                      string
	// ForModel says that the orchestrator is told of it, and ForUser that /Name runs it.
	ForModel, ForUser bool
	// HasFiles says that it has a directory, which skill:Name/path reads.
	HasFiles bool
	// Aliases also name it, unless another skill has that name. Arguments are its names for its arguments, in order.
	Aliases, Arguments []string
	// IsCodexPrompt says that its placeholders follow Codex's rules.
	IsCodexPrompt bool
	// RunsShell says that it has !`command` lines, which Claude Code replaces with their output.
	RunsShell bool
	// Ignored says which of its parts have no effect.
	Ignored []string

	file  string // as a loader names it
	scope string // the package that it is for, if that is not where the user works
}

// Skills returns the skills that hold in [Options.Subdir], and those of the repository's other packages.
func (f *Files) Skills(ctx context.Context) []Skill {
	l := f.loader(ctx)
	l.addSkills(l.packagesWithSkills())
	return l.Skills
}

// FindSkill returns the skill that has a name or, failing that, has it as an alias.
func FindSkill(skills []Skill, name string) (Skill, bool) {
	name = skillName(name)
	i := slices.IndexFunc(skills, func(s Skill) bool { return s.Name == name })
	if i < 0 {
		i = slices.IndexFunc(skills, func(s Skill) bool { return slices.Contains(s.Aliases, name) })
	}
	if i < 0 {
		return Skill{}, false
	}
	return skills[i], true
}

func skillName(written string) string {
	return strings.NewReplacer("/", ":", " ", "-").Replace(text.Plain(written))
}

// packagesWithSkills returns the directories below the root that have skills of their own.
func (l *loader) packagesWithSkills() (dirs []string) {
	if l.view.opts.NoSkills {
		return nil
	}
	files, err := l.view.list()
	if err != nil {
		l.ignore("the skills of the repository's packages: %v", err)
	}
	for _, file := range files {
		for _, agentDir := range agentDirs {
			dir, _, found := strings.Cut(file, "/"+agentDir+"/skills/")
			if found && !slices.Contains(dirs, dir) && !l.view.installed.IsDependency(file) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// addSkills keeps the first of each name. As in Claude Code, skills come before commands, and the user's before the repository's.
func (l *loader) addSkills(packages []string) {
	if l.view.opts.NoSkills {
		return
	}
	dirs := l.directories([]string{l.view.opts.Subdir})
	roots := slices.Concat(l.userDir("CLAUDE_CONFIG_DIR", ".claude"), l.userDir("", ".agents"), l.userDir("CODEX_HOME", ".codex"))
	for _, dir := range slices.Backward(dirs) {
		for _, agentDir := range agentDirs {
			roots = append(roots, path.Join(dir, agentDir))
		}
	}
	for _, root := range roots {
		l.addSkillsIn(path.Join(root, "skills"), "", "")
	}
	for _, dir := range l.userDir("CODEX_HOME", ".codex", "prompts") {
		for _, file := range l.walk(dir, ".md") {
			name := stem(strings.TrimPrefix(file, dir+"/"))
			l.addSkill(Skill{Name: name, Aliases: []string{skillName("prompts:" + name)}, IsCodexPrompt: true, file: file})
		}
	}
	for _, root := range roots {
		dir := path.Join(root, "commands")
		for _, file := range l.walk(dir, ".md") {
			l.addSkill(Skill{Name: stem(strings.TrimPrefix(file, dir+"/")), file: file})
		}
	}
	for _, dir := range slices.DeleteFunc(packages, func(dir string) bool { return slices.Contains(dirs, dir) }) {
		for _, agentDir := range agentDirs {
			l.addSkillsIn(path.Join(dir, agentDir, "skills"), "", dir)
		}
	}
	for _, dir := range dirs {
		for _, file := range l.walk(path.Join(dir, ".cursor/rules"), ".mdc") {
			l.addSkill(Skill{Name: stem(path.Base(file)), ForModel: true, file: file})
		}
	}
}

// addSkillsIn adds the skills in a category folder below root, and reports whether there are any.
func (l *loader) addSkillsIn(root, category, scope string) (found bool) {
	for _, dir := range l.list(path.Join(root, category)) {
		name := path.Base(dir)
		if strings.HasPrefix(name, ".") || name == "node_modules" {
			continue
		}
		below := path.Join(category, name)
		if file := named(l.list(dir), "SKILL.md"); file != "" {
			aliases := []string{skillName(name), skillName(path.Join(scope, below))}
			l.addSkill(Skill{Name: name, Aliases: aliases, ForModel: true, HasFiles: true, file: file, scope: scope})
			found = true
		} else if strings.Count(below, "/") < maxCategoryDepth && l.addSkillsIn(root, below, scope) {
			found = true
		} else if p, err := l.locate(dir); err == nil && category == "" {
			l.ignore("%s: a skill is a directory with a SKILL.md", p.name)
		}
	}
	return found
}

// addSkill completes a skill from its file.
func (l *loader) addSkill(s Skill) {
	doc := l.load(s.file)
	if doc == nil {
		return
	}
	front, body := splitFrontmatter(doc.text)
	if strings.EqualFold(path.Ext(s.file), ".mdc") {
		if front.flag("alwaysapply", false) || len(front.globs("globs")) > 0 {
			return // it is a convention
		}
		s.ForModel = front.text("description") != ""
		delete(front, "alwaysapply")
		delete(front, "globs")
	}
	if body == "" && len(front) == 0 {
		l.ignore("%s: it is empty", doc.name)
		return
	}
	s.Path = doc.name
	s.Body = s.withDirectories(body)
	s.describe(front)
	if s.HasFiles {
		s.Name = cmp.Or(front.text("name"), s.Name)
		s.ForModel = s.ForModel && l.allowsImplicitUse(path.Dir(s.file))
	}
	if !l.claimName(&s, body) {
		return
	}
	before := len(l.Ignored)
	l.ignoreOtherKeys(doc, front, "name", "description", "argument-hint", "disable-model-invocation", "user-invocable",
		"when_to_use", "arguments", "paths")
	if s.RunsShell = hasShellLines(body); s.RunsShell {
		l.ignore("%s: its !`command` lines are not run first; the models are asked to run them", s.Path)
	}
	s.Ignored = slices.Clone(l.Ignored[before:])
	l.Skills = append(l.Skills, s)
}

// describe fills in what a skill's frontmatter says.
func (s *Skill) describe(front frontmatter) {
	firstLine, _, _ := strings.Cut(s.Body, "\n")
	description := cmp.Or(front.text("description"), strings.TrimLeft(firstLine, "# "))
	s.Description = strings.TrimSpace(description + " " + front.text("when_to_use"))
	if where := strings.TrimSpace(s.scope + " " + strings.Join(front.globs("paths"), " ")); where != "" {
		s.Description = "(only for " + where + ") " + s.Description
	}
	s.ArgumentHint = front.text("argument-hint")
	for _, names := range front.globs("arguments") {
		s.Arguments = append(s.Arguments, strings.Fields(names)...)
	}
	s.ForModel = s.ForModel && !front.flag("disable-model-invocation", false)
	s.ForUser = front.flag("user-invocable", true)
}

// withDirectories fills in Claude Code's variables for directories. The repository's are relative to its root,
// so that they hold in a copy too.
func (s *Skill) withDirectories(markdown string) string {
	return strings.NewReplacer("${CLAUDE_SKILL_DIR}", path.Dir(s.file), "${CLAUDE_PROJECT_DIR}", ".").Replace(markdown)
}

// allowsImplicitUse reads Codex's settings in a skill's directory.
func (l *loader) allowsImplicitUse(dir string) bool {
	var settings struct {
		Policy struct {
			Implicit string `yaml:"allow_implicit_invocation"`
		}
	}
	if doc := l.load(path.Join(dir, "agents/openai.yaml")); doc != nil {
		if err := yaml.Unmarshal([]byte(doc.text), &settings); err != nil {
			l.ignore("%s: %v", doc.name, err)
		}
	}
	return !strings.EqualFold(settings.Policy.Implicit, "false")
}

// claimName gives a skill its name or, if that is taken, that of its directory, with its package and category if need be.
func (l *loader) claimName(s *Skill, body string) bool {
	var holder Skill
	for _, name := range slices.Concat([]string{skillName(s.Name)}, s.Aliases) {
		i := slices.IndexFunc(l.Skills, func(other Skill) bool { return other.Name == name })
		if i < 0 {
			s.Name = name
			return true
		}
		if holder = l.Skills[i]; holder.Body == holder.withDirectories(body) {
			return false // a copy
		}
	}
	l.ignore("%s: %s has the same name", s.Path, holder.Path)
	return false
}

// hasShellLines reports whether a text asks Claude Code to put a command's output in it.
func hasShellLines(body string) bool {
	return slices.ContainsFunc([]string{" !`", "\n!`", "\n```!"}, func(start string) bool {
		return strings.Contains(body, start) || strings.HasPrefix(body, start[1:])
	})
}

// ignoreOtherKeys reports the frontmatter that bungyo does not honour, but not what only describes the file.
func (l *loader) ignoreOtherKeys(doc *document, front frontmatter, honoured ...string) {
	honoured = append(honoured, "license", "metadata", "version", "compatibility")
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(front)), func(key string) bool { return slices.Contains(honoured, key) })
	if len(others) > 0 {
		l.ignore("%s: the frontmatter's %s", doc.name, strings.Join(others, ", "))
	}
}

// resolveSkill is the [Scheme] of skill:NAME, and of skill:NAME/path for the skill's other files.
func (f *Files) resolveSkill(ctx context.Context, written string) ([]Excerpt, error) {
	ref, err := ParseRef(strings.TrimPrefix(written, skillPrefix))
	if err != nil {
		return nil, err
	}
	name, rel, _ := strings.Cut(ref.Path, "/")
	ref.Path = skillPrefix + ref.Path
	l := f.loader(ctx)
	l.addSkills(l.packagesWithSkills())
	s, found := FindSkill(l.Skills, name)
	if !found {
		var names []string
		for _, s := range l.Skills {
			names = append(names, s.Name)
		}
		return nil, fmt.Errorf("there is no skill %s%s", name, text.Suggest(name, names))
	}
	p, err := l.skillFile(s, rel)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref.Path, err)
	}
	p.name = ref.Path
	doc, err := p.read()
	if err != nil {
		return nil, err
	}
	if rel == "" {
		doc = newDocument(doc.name, s.withDirectories(doc.text))
	}
	return l.view.part(doc, ref)
}

// skillFile finds a skill's own file or, with rel, another that does not lead out of its directory.
func (l *loader) skillFile(s Skill, rel string) (place, error) {
	if rel == "" {
		return l.locate(s.file)
	}
	if !s.HasFiles {
		return place{}, missingError{}
	}
	dir, err := l.locate(path.Dir(s.file))
	if err != nil {
		return place{}, err
	}
	rel = abspath.Respell(path.Join(dir.root, dir.rel), rel)
	if _, err := l.view.inside(path.Join(dir.root, dir.rel), rel); err != nil {
		return place{}, err
	}
	return l.locate(path.Join(path.Dir(s.file), rel))
}
