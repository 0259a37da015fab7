package check

import (
	"cmp"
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

// missingPatterns are the tools' own wordings for a lack.
var missingPatterns = []struct {
	kind    LackKind
	pattern func() *regexp.Regexp
}{
	{LackProgram, lazy.Regexp("^error: no such command: `(\\S+)`")},
	{LackProgram, lazy.Regexp(`^error: '(\S+)' is not installed for the toolchain`)},
	{LackFile, lazy.Regexp(`^\S*sh: \d+: (?:\.: )?(?:cannot|Can't) open ([^\s:]+)`)},
	{LackFile, lazy.Regexp(`^\S*python[\d.]*: can't open file '(.+)': \[Errno 2\]`)},
	{LackFile, lazy.Regexp(`^ERROR: file or directory not found: ([^:]+)`)},
	{LackFile, lazy.Regexp(`^stat (.+): directory not found$`)},
	{LackFile, lazy.Regexp(`^pattern \S+: lstat (.+): no such file or directory$`)},
	{LackFile, lazy.Regexp(`^Error: Cannot find module '(/.+)'$`)},
	{LackMakeTarget, lazy.Regexp(`^make: \*\*\* [^\[` + quotes + `]*[` + quotes + `]` + quotedName + `.[^` + quotes + `]*$`)},
	{LackNPMScript, lazy.Regexp(`^(?:npm (?:error|ERR!)|.*ERR_PNPM_NO_SCRIPT)\s+[Mm]issing script: "?([^"\s]+)`)},
	{LackCargoTest, lazy.Regexp("^error: no \\w+ target named `(\\S+)`")},
	{LackGo, lazy.Regexp(`^\S+: (?:no required|missing go\.sum entry for|cannot find) module provid\w+ package ([^\s;:]+)`)},
	{LackGo, lazy.Regexp(`^(?:go: )?(\S+?):? .*module lookup disabled by GOPROXY=off`)},
	{LackPython, lazy.Regexp(`^(?:(?:E\s+)?ModuleNotFoundError|\S*python[\d.]*): No module named '?(\w+)(?:'|$)`)},
	{LackPlugin, lazy.Regexp(`^(?:\S*pytest\S*|__main__\.py|\S+ -m pytest): error: unrecognized arguments: (-[\w-]+)`)},
	{LackNode, lazy.Regexp(`^[#\s]*(?:Error(?: \[\w+\])?: )?Cannot find (?:module|package) '(@?\w[^']*)'`)},
	{LackCrate, lazy.Regexp("^error: (?:no matching package named|failed to download) `([\\w-]+)")},
	{LackArtifact, lazy.Regexp(`^\[(?:ERROR|FATAL)\].* in offline mode and the artifact (\S+)`)},
}

func lackIn(lines []line) *Lack {
	for _, l := range lines {
		for _, missing := range missingPatterns {
			if m := missing.pattern().FindStringSubmatch(l.text); m != nil {
				return &Lack{missing.kind, strings.Clone(m[1])}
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
	lack := cmp.Or(r.missingProgram(s, lines), lackIn(lines))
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
