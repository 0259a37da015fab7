package review

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/repo/workspace"
)

// entryStarts holds, by the lock file's name, the line that begins a package's entry.
// Its first group is the package's name, and its second, if it has one, the version.
var entryStarts = []struct{ files, pattern string }{
	{"go.sum go.work.sum", `^(\S+) (v[^ /]+)`},
	{"package-lock.json npm-shrinkwrap.json", `^\s+"(?:.*/)?node_modules/(.+)": \{`},
	{"pnpm-lock.yaml", `^  '?/?(@?[^@\s']+)@([^:('\s]+)`},
	{"yarn.lock", `^"?(@?[^@\s"]+)@.*:\s*$`},
	{"bun.lock", `^    "[^"]+": \["(@?[^@"]+)@([^"]+)"`},
	{"Cargo.lock uv.lock poetry.lock pdm.lock", `^name = "(.+)"`},
	{"Pipfile.lock", `^ {8}"(.+)": \{`},
	{"Gemfile.lock", `^    (\S+) \((.+)\)`},
	{"composer.lock", `^ {12}"name": "(.+)"`},
	{"gradle.lockfile", `^([^:=#]+:[^:]+):([^=]+)=`},
	{"pubspec.lock", `^  (\w+):\s*$`},
	{"mix.lock", `^  "(\w+)": \{:hex, :\w+, "([^"]+)"`},
}

var (
	versionLine = lazy.Regexp(`^\s*"?version"?\s*[:= ]\s*"?=*([^",\s]+)`)
	// Hashes, dates and numbers, which tell a reviewer nothing.
	figures    = lazy.Regexp(`(?:sha\d+-|h1:)[\w+/]{27,}=*|(?:/[0-9a-f]{2}){2}/[0-9a-f]{32,}|\b[0-9a-f]{32,}\b|\d+`)
	words      = lazy.Regexp(`\pL+`)
	hunkHeader = lazy.Regexp(`(?m)^@@.*`)
	tomlTable  = lazy.Regexp(`^\s*\[+\s*([\w-]+)`)
	origins    = lazy.Regexp(`[\w+]+://[^/"'\s]*`)
)

// A release is one version of a package.
type release struct{ name, version string }

// A lockEntry is the lines about one release or, with no name, lines between such entries.
type lockEntry struct {
	release
	lines []string
}

// lockFile lists the releases that a lock file gains and loses. Their entries are then taken out of the
// two versions, but for lines that hold something new, and what still differs is shown as a diff.
func (s Summariser) lockFile(d workspace.FileDiff) (string, error) {
	before, after := lockEntries(d.Path, d.Old), lockEntries(d.Path, d.New)
	had, has := releases(before), releases(after)
	summary := describeReleases(had, has)
	if summary == "" {
		return d.Text(), nil
	}
	known := vocabulary{}
	known.learn(d.Old)
	for r := range has {
		known.learn(r.name + " " + r.version)
	}
	var oldRest, newRest strings.Builder
	for _, e := range before {
		if e.name == "" || has[e.release] {
			oldRest.WriteString(strings.Join(e.lines, ""))
		}
	}
	for _, e := range after {
		if e.name != "" && !had[e.release] {
			e.lines = known.unexplained(e)
		}
		newRest.WriteString(strings.Join(e.lines, ""))
	}
	hunks, err := s.DiffTexts(oldRest.String(), newRest.String())
	if hunks != "" {
		summary += "Lines that this does not explain:\n"
	}
	summary += hunkHeader().ReplaceAllString(hunks, "@@") // its numbers are not the file's
	return d.Heading() + summary + d.Decoded, err
}

// lockEntries splits a lock file. An entry ends where the next begins, or at a line that is not the package's.
func lockEntries(name, content string) []lockEntry {
	var start *regexp.Regexp
	for _, format := range entryStarts {
		if slices.Contains(strings.Fields(format.files), path.Base(name)) {
			start = regexp.MustCompile(format.pattern)
		}
	}
	if start == nil {
		return nil
	}
	entries := []lockEntry{{}}
	for line := range strings.Lines(content) {
		if punctuation := strings.Trim(line, " \t\r\n{}[],"); punctuation == "" || punctuation == "package" {
			continue // it only separates entries, and differs after the last
		}
		last := entries[len(entries)-1]
		if m := start.FindStringSubmatch(line); m != nil {
			entries = append(entries, lockEntry{release: release{name: m[1], version: strings.Join(m[2:], "")}})
		} else if last.name != "" && !continues(last.lines[0], line) {
			entries = append(entries, lockEntry{})
		}
		e := &entries[len(entries)-1]
		e.lines = append(e.lines, line)
		if e.name != "" && e.version == "" {
			if m := versionLine().FindStringSubmatch(line); m != nil {
				e.version = m[1]
			}
		}
	}
	return entries
}

// continues reports whether a line still belongs to the entry that has this first line.
func continues(first, line string) bool {
	depth := len(text.Indent(line)) - len(text.Indent(first))
	switch start := strings.TrimSpace(first); {
	case strings.HasPrefix(start, "name = "): // TOML, where another table ends it
		m := tomlTable().FindStringSubmatch(line)
		return m == nil || m[1] == "package"
	case strings.HasPrefix(start, `"name": `): // the name is one of the entry's fields
		return depth >= 0
	}
	return depth > 0
}

func releases(entries []lockEntry) map[release]bool {
	all := map[release]bool{}
	for _, e := range entries {
		if e.name != "" {
			all[e.release] = true
		}
	}
	return all
}

// describeReleases returns a line each for the packages that are added, removed and bumped.
func describeReleases(had, has map[release]bool) (summary string) {
	lost, gained := versionsMissing(had, has), versionsMissing(has, had)
	groups := map[string][]string{}
	for name, versions := range gained {
		if lost[name] == "" {
			groups["Added"] = append(groups["Added"], name+versions)
		} else {
			groups["Bumped"] = append(groups["Bumped"], name+lost[name]+" to"+versions)
		}
	}
	for name, versions := range lost {
		if gained[name] == "" {
			groups["Removed"] = append(groups["Removed"], name+versions)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[title])
		summary += fmt.Sprintf("%s: %s\n", title, strings.Join(groups[title], ", "))
	}
	return summary
}

// versionsMissing returns, by package, the versions in from that are not in other, each after a space.
func versionsMissing(from, other map[release]bool) map[string]string {
	versions := map[string]string{}
	byVersion := func(a, b release) int { return strings.Compare(a.version, b.version) }
	for _, r := range slices.SortedFunc(maps.Keys(from), byVersion) {
		if !other[r] {
			versions[r.name] += " " + r.version
		}
	}
	return versions
}

// A vocabulary holds the words and hosts that a lock file already had, or that the reviewer has been shown.
type vocabulary map[string]bool

func terms(text string) []string {
	return append(origins().FindAllString(text, -1), words().FindAllString(figures().ReplaceAllString(text, " "), -1)...)
}

func (v vocabulary) learn(text string) {
	for _, term := range terms(text) {
		v[term] = true
	}
}

// unexplained returns the lines of a new entry that have an unknown word or host, or the
// address of another package's archive. The entry's first line comes with them.
func (v vocabulary) unexplained(e lockEntry) (lines []string) {
	for i, line := range e.lines {
		if !slices.ContainsFunc(terms(line), func(term string) bool { return !v[term] }) && !leadsElsewhere(line, e.release) {
			continue
		}
		if i > 0 && len(lines) == 0 {
			lines = append(lines, e.lines[0])
		}
		lines = append(lines, line)
		v.learn(line)
	}
	return lines
}

var (
	archives   = lazy.Regexp(`://\S*/([^/\s]+)\.(?:tgz|tar\.gz|whl|zip)\b`)
	separators = lazy.Regexp(`[-_.]+`)
	checkouts  = lazy.Regexp(`\bgit(?:\+\w+)?://|\.git\b|\b(?:file|link|github):`)
)

// leadsElsewhere reports whether a line takes a release from anywhere but its own archive.
func leadsElsewhere(line string, r release) bool {
	m := archives().FindStringSubmatch(line)
	if m == nil {
		return checkouts().MatchString(line)
	}
	normal := func(s string) string { return separators().ReplaceAllString(strings.ToLower(s), "-") + "-" }
	inOwnScope := strings.Contains(line, "/"+r.name+"/") || !strings.Contains(m[0], "/-/")
	return !inOwnScope || !strings.HasPrefix(normal(m[1]), normal(path.Base(r.name)+"-"+r.version))
}
