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

// The shell and make speak the user's language, so only the form of their messages is relied on.
const (
	quotes     = "'\"`‘’“”„«»「」"
	quotedName = `[\s\pZ]*([^\s\pZ:：` + quotes + `]+)[\s\pZ]*`
	notFound   = 127 // the exit status for a missing program
)

var (
	// "bash: line 1: frob: command not found"
	shellComplaint = lazy.Regexp(`^(?:\S*sh|\S*env|make(?:\[\d+\])?)(?:[:：][^*]*)?[:：] ?` +
		`[` + quotes + `]?` + quotedName + `[` + quotes + `]?[:：][^:：]+$`)
	wrapperGot127 = lazy.Regexp(`^make.* 127$|ELIFECYCLE|exit code 127`)
)

var missingPatterns = []lackPattern{
	{LackProgram, "error: no such command", lazy.Regexp("^error: no such command: `(\\S+)`")},
	{LackProgram, "is not installed for", lazy.Regexp(`^error: '(\S+)' is not installed for the toolchain`)},
	{LackFile, "open ", lazy.Regexp(`^\S*sh: \d+: (?:\.: )?(?:cannot|Can't) open ([^\s:]+)`)},
	{LackFile, "can't open file", lazy.Regexp(`^\S*python[\d.]*: can't open file '(.+)': \[Errno 2\]`)},
	{LackFile, "ERROR: file or directory", lazy.Regexp(`^ERROR: file or directory not found: ([^:]+)`)},
	{LackFile, "directory not found", lazy.Regexp(`^stat (.+): directory not found$`)},
	{LackFile, "pattern ", lazy.Regexp(`^pattern \S+: lstat (.+): no such file or directory$`)},
	{LackFile, "Cannot find module '/", lazy.Regexp(`^Error: Cannot find module '(/.+)'$`)},
	{LackMakeTarget, "make: *** ", lazy.Regexp(`^make: \*\*\* [^\[` + quotes + `]*[` + quotes + `]` + quotedName + `.[^` + quotes + `]*$`)},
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

func lackIn(text string) *Lack {
	for _, s := range missingPatterns {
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
	lack := r.missingProgram(s, lines)
	for i := 0; lack == nil && i < len(lines); i++ {
		lack = lackIn(lines[i].text)
	}
	if lack == nil {
		return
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
}

// missingProgram returns the program whose absence failed the check, or nil. The exit status tells that from a
// complaint that a test script printed on its way, unless a pipe has hidden the status.
func (r *Result) missingProgram(s script, lines []line) *Lack {
	stopped := r.ExitCode == notFound ||
		slices.ContainsFunc(lines[max(0, len(lines)-5):], func(l line) bool { return wrapperGot127().MatchString(l.text) })
	for _, l := range slices.Backward(lines) {
		first, _, _ := strings.Cut(l.text, ": ")
		if strings.Contains(first, " ") { // quicker than the pattern
			continue
		}
		m := shellComplaint().FindStringSubmatch(l.text)
		if m == nil {
			continue
		}
		isCalled := slices.ContainsFunc(s.calls, func(c call) bool { return c.args[0] == m[1] && !c.is("cd", "source", "test", "[") })
		behindPipe := isCalled && r.ExitCode <= 1
		if stopped || behindPipe {
			return &Lack{LackProgram, strings.Clone(m[1])}
		}
	}
	return nil
}
