package check

import (
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// A Lack is something that a check needed and did not find.
type Lack struct {
	Kind LackKind `json:"kind"`
	Name string   `json:"name"`
}

// A LackKind says where the missing thing would come from.
type LackKind string

// The kinds. Each completes "… was not found".
const (
	LackProgram    LackKind = "program"
	LackFile       LackKind = "file"
	LackMakeTarget LackKind = "make target"
	LackNPMScript  LackKind = "package script"
	LackCargoTest  LackKind = "cargo target"
	LackGo         LackKind = "Go package"
	LackPython     LackKind = "Python module"
	LackPlugin     LackKind = "pytest plugin for"
	LackNode       LackKind = "Node package"
	LackCrate      LackKind = "crate"
	LackArtifact   LackKind = "Maven artifact"
)

// A lackPattern is a tool's own wording for a lack. Only lines that contain hint are matched against the pattern,
// which is slow.
type lackPattern struct {
	kind    LackKind
	hint    string
	pattern func() *regexp.Regexp
}

var missingPatterns = []lackPattern{
	{LackProgram, "not found", lazy.Regexp(`^\S*sh: (?:line )?(?:\d+: )?(?:exec: )?(\S+): (?:command )?not found$`)},
	{
		LackProgram,
		"No such file",
		lazy.Regexp(`^(?:\S*sh|\S*env|make(?:\[\d+\])?): (?:line )?(?:\d+: )?['‘]?([^\s'’]+)['’]?: No such file or directory$`),
	},
	{LackProgram, "command not found", lazy.Regexp(`^pyenv: (\S+): command not found`)},
	{LackProgram, "error: no such command", lazy.Regexp("^error: no such command: `(\\S+)`")},
	{LackProgram, "is not installed for", lazy.Regexp(`^error: '(\S+)' is not installed for the toolchain`)},
	{LackFile, "open ", lazy.Regexp(`^\S*sh: \d+: (?:\.: )?(?:cannot|Can't) open ([^\s:]+)`)},
	{LackFile, "can't open file", lazy.Regexp(`^\S*python[\d.]*: can't open file '(.+)': \[Errno 2\]`)},
	{LackFile, "ERROR: file or directory", lazy.Regexp(`^ERROR: file or directory not found: ([^:]+)`)},
	{LackFile, "directory not found", lazy.Regexp(`^stat (.+): directory not found$`)},
	{LackFile, "pattern ", lazy.Regexp(`^pattern \S+: lstat (.+): no such file or directory$`)},
	{LackFile, "Cannot find module '/", lazy.Regexp(`^Error: Cannot find module '(/.+)'$`)},
	{LackMakeTarget, "No rule to make", lazy.Regexp("^make: \\*\\*\\* No rule to make target ['`]([^']+)'\\.")},
	{LackNPMScript, "issing script", lazy.Regexp(`^(?:npm (?:error|ERR!)|.*ERR_PNPM_NO_SCRIPT)\s+[Mm]issing script: "?([^"\s]+)`)},
	{LackCargoTest, " target named ", lazy.Regexp("^error: no \\w+ target named `(\\S+)`")},
	{
		LackGo,
		" package ",
		lazy.Regexp(
			`^\S+: (?:no required module provides|missing go\.sum entry for module providing|cannot find module providing) package ([^\s;:]+)`,
		),
	},
	{LackGo, "module lookup disabled", lazy.Regexp(`^(?:go: )?(\S+?):? .*module lookup disabled by GOPROXY=off`)},
	{LackPython, "No module named", lazy.Regexp(`^(?:(?:E\s+)?ModuleNotFoundError|\S*python[\d.]*): No module named '?(\w+)(?:'|$)`)},
	{
		LackPlugin,
		"unrecognized arguments",
		lazy.Regexp(`^(?:\S*pytest\S*|__main__\.py|python\S* -m pytest): error: unrecognized arguments: (-[\w-]+)`),
	},
	{LackNode, "Cannot find ", lazy.Regexp(`^[#\s]*(?:Error(?: \[\w+\])?: )?Cannot find (?:module|package) '(@?\w[^']*)'`)},
	{LackCrate, "error: ", lazy.Regexp("^error: (?:no matching package named|failed to download) `([\\w-]+)")},
	{LackArtifact, "in offline mode", lazy.Regexp(`^\[(?:ERROR|FATAL)\].* in offline mode and the artifact (\S+)`)},
}

var wrapperGot127 = lazy.Regexp(`Error 127$|ELIFECYCLE|exit code 127`)

func match(signs []lackPattern, text string) *Lack {
	for _, s := range signs {
		if strings.Contains(text, s.hint) {
			if m := s.pattern().FindStringSubmatch(text); m != nil {
				return &Lack{s.kind, strings.Clone(m[1])}
			}
		}
	}
	return nil
}

// explainLack changes the verdict on a failure that is caused by the machine and not by the code.
func (r *Result) explainLack(s script, lines []line, baseline *Result) {
	if len(r.Failed) > 0 {
		return // tests ran, so a message about something missing may be their own output
	}
	for _, l := range lines {
		lack := match(missingPatterns, l.text)
		if lack == nil {
			continue
		}
		if lack.Kind == LackProgram && !r.stoppedBy(lack.Name, s, lines) {
			continue
		}
		r.Summary = "missing: " + string(lack.Kind) + " " + oneLine(lack.Name)
		// After edits, the change must supply what is missing, unless it is a program.
		isInstalledProgram := lack.Kind == LackProgram && !strings.Contains(lack.Name, "/")
		if baseline == nil || isInstalledProgram {
			r.Verdict = Missing
			r.Lack = lack
		} else {
			r.Summary = "fail: " + r.Summary
		}
		return
	}
}

// stoppedBy reports whether a program's absence is what failed the check, and not a line that a
// test script printed on its way.
func (r *Result) stoppedBy(program string, s script, lines []line) bool {
	return r.ExitCode == 127 || slices.ContainsFunc(s.calls, func(c call) bool {
		isCargoSubcommand := c.is("cargo") && c.has(strings.TrimPrefix(program, "cargo-"))
		return c.args[0] == program || isCargoSubcommand
	}) || slices.ContainsFunc(lines[max(0, len(lines)-5):], func(l line) bool { return wrapperGot127().MatchString(l.text) })
}
