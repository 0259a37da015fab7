package check

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/text"
)

// This file knows the ways in which a command exits 0 although it has found a fault.

// hidesFailedTests reports whether the script throws away both the exit status of a test runner and part of its
// output, as `pytest | grep -q passed` does. Nothing would then show that a test failed.
func (s script) hidesFailedTests() bool {
	if s.negates() || text.ContainsAny(s.source, "$?", "PIPESTATUS", "grep -q FAIL", "grep FAIL") {
		return false // it deals with the status itself, or is there to show that a test fails
	}
	filtered := slices.ContainsFunc(s.calls, func(c call) bool { return c.substituted && c.runsTests() })
	for _, stmt := range s.stmts {
		syntax.Walk(stmt, func(n syntax.Node) bool {
			filtered = filtered || s.filtersTests(n)
			return true
		})
	}
	o := shellOptions{onlyTests: true}
	return filtered && !o.list(s.stmts)
}

// filtersTests reports whether a node sends a test runner's output to a file, or to a program that drops lines.
func (s script) filtersTests(n syntax.Node) bool {
	runsTests := func(n syntax.Node) bool { return slices.ContainsFunc(s.part(n).calls, call.runsTests) }
	switch n := n.(type) {
	case *syntax.BinaryCmd:
		keepsEnd := func(c call) bool { return c.is("tail", "tee", "cat") }
		isPipe := n.Op == syntax.Pipe || n.Op == syntax.PipeAll
		return isPipe && runsTests(n.X) && !slices.ContainsFunc(s.part(n.Y).calls, keepsEnd)
	case *syntax.Stmt:
		toFile := func(r *syntax.Redirect) bool {
			return r.N == nil && slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll}, r.Op)
		}
		return n.Cmd != nil && slices.ContainsFunc(n.Redirs, toFile) && runsTests(n.Cmd)
	case *syntax.CallExpr:
		inner, ok := newCall(n).nested()
		return ok && inner.hidesFailedTests()
	}
	return false
}

// runsTests reports whether a call is surely a test runner, and is not asked merely for a list.
func (c call) runsTests() bool {
	isLocalProgram := strings.HasPrefix(c.args[0], "./") && !c.is(jvmBuilders...)
	buildsAndRuns := c.has("run") && c.is("go", "cargo")
	isProduct := isLocalProgram || buildsAndRuns || c.program() != c.args[0]
	return c.namesRunner() && !isProduct &&
		!c.has("-list", "--list", "--listTests", "--list-tests", "--collect-only", "--co", "--help", "--version", "-N")
}

// alwaysExitsZero reports whether a call only prints what it finds.
func (c call) alwaysExitsZero() bool {
	listsFiles := c.is("find") && !c.has("-exec", "-execdir")
	listsChanges := c.is("git") && c.has("status", "diff") && !c.has("--exit-code", "--quiet", "--check", "--no-index", "grep")
	return c.has("--exit-zero") || listsFiles || listsChanges
}

// unformatted returns the files that gofmt or its like listed, after which they still exit 0.
func (s script) unformatted(lines []line) []string {
	if !slices.ContainsFunc(s.calls, func(c call) bool {
		return c.has("-l", "-d") && !c.has("-w") && !c.substituted &&
			slices.ContainsFunc(c.args, func(arg string) bool { return text.ContainsAny(arg, "gofmt", "goimports", "gofumpt") })
	}) {
		return nil
	}
	var files []string
	for _, l := range lines {
		file, _, _ := strings.Cut(strings.TrimPrefix(l.text, "+++ "), "\t")
		if strings.HasSuffix(file, ".go") && !strings.Contains(file, " ") {
			files = append(files, file)
		}
	}
	return files
}
