package check

import (
	"path"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// A codeLine is a line of test code without its layout and comments. A string that spans lines stays in
// the line where it starts.
type codeLine struct {
	file     string
	indent   int
	tokens   []string
	code     string // the tokens, with every string emptied, and a space only between two words
	owner    *declaration
	declares bool // it names its owner
	direct   bool // no condition or loop stands between it and its owner
	moved    bool // it has gone from its test to a new one
	imports  bool // it is part of an import at the top level
	guards   bool // it is the condition under which the next line fails the test
}

// A declaration is a test, a group of tests or a helper. Its decorators belong to it. A file is one with no name.
type declaration struct {
	names     []string // those of the declarations around it, and its own
	parent    *declaration
	isTest    bool
	inTest    bool // it is a test, or inside one
	holdsTest bool // it is a test, or one is inside it
}

func (d *declaration) name() string { return strings.Join(d.names, ".") }

const (
	doubleQuoted = `"(?:[^"\\\n]|\\(?s:.))*"`
	singleQuoted = `'(?:[^'\\\n]|\\.)*'`
	slashComment = `//.*|/\*(?s:.*?)\*/`
	otherToken   = `|[\pL\pN_$]+|\n[ \t]*|\S`
)

var (
	hashTokens = lazy.Regexp(`#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|` + doubleQuoted + `|` + singleQuoted + otherToken)
	rustTokens = lazy.Regexp(slashComment + `|b?r"[^"]*"|b?r#+"(?s:.*?)"#+|"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\\n]|\\.)'` + otherToken)
	// A comment that gives the output of a Go example is an assertion, so it is matched whole.
	slashTokens = lazy.Regexp(`// (?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*|` + slashComment +
		`|"""(?s:.*?)"""|` + "`[^`]*`|" + doubleQuoted + `|` + singleQuoted + otherToken)
	wordStart = lazy.Regexp(`^[\pL\pN_$]`)

	declares = lazy.Regexp(`^func\([^)]*\)([\pL\pN_]+)\(` +
		`|\b(?:func|function|def|fn|fun|void|class|mod) ?([\pL\pN_]+|` + "`.+`|\"\"" + `)(?:[(<:{ \[]|$)` +
		`|^(?:[xf]?(?:it|test|describe|context|suite)(?:\.\w+(?:\(.*\))?)*|t\.(?:Run|test))\(?["` + "`](.*?)[\"`]" + `|^TEST\w*\((\w+,\w+)\)`)
	marksTest = lazy.Regexp(`^func(?:\([^)]*\)| )(?:Test|Example|Fuzz|Benchmark)|^(?:async )?def test|\bvoid test|^TEST\w*\(` +
		`|^(?:[xf]?(?:it|test)(?:\.\w+(?:\(.*\))?)*|t\.(?:Run|test))\(?""` +
		`|^#\[(?:(?:\w+::)*(?:test|rstest)\b|cfg\((?:all\()?test\b)|^@(?:\w+\.)*(?:Parameterized|Repeated)?Test\b`)
)

// testCode returns the lines of a test file, or those of the tests in any other source file.
func testCode(file string, content []byte) []codeLine {
	lines := codeLines(file, content)
	assignOwners(lines)
	if toolchain.IsTestFile(file) {
		return lines
	}
	return slices.DeleteFunc(lines, func(l codeLine) bool { return !l.owner.inTest })
}

func codeLines(file string, content []byte) []codeLine {
	tokens, comments := slashTokens(), []string{"//", "/*"}
	switch path.Ext(file) {
	case ".py", ".pyi", ".rb", ".sh", ".bats", "":
		tokens, comments = hashTokens(), []string{"#"}
	case ".rs":
		tokens = rustTokens()
	}
	var lines []codeLine
	for _, token := range tokens.FindAllString("\n"+normalise(content), -1) {
		switch {
		case token[0] == '\n':
			lines = append(lines, codeLine{file: file, indent: len(token) - 1})
			continue
		case hasAnyPrefix(token, comments...) && !hasAnyPrefix(token, "// Output:", "// Unordered output:"):
			continue
		case token[0] == '\'' && len(token) > 1:
			token = `"` + token[1:len(token)-1] + `"` // formatters change the quotes
		}
		last := &lines[len(lines)-1]
		last.tokens = append(last.tokens, token)
	}
	lines = slices.DeleteFunc(lines, func(l codeLine) bool { return len(l.tokens) == 0 })
	for i, l := range slices.Backward(lines) {
		lines[i].code = joinTokens(l.tokens, true)
		if l.tokens[0] == "#" && i+1 < len(lines) && imports().MatchString(lines[i+1].code) {
			lines[i].code = "use" // an attribute of a Rust import
		}
		lines[i].guards = l.tokens[0] == "if" && i+1 < len(lines) && failsTest().MatchString(lines[i+1].code)
	}
	inImport := false
	for i, l := range lines {
		if l.indent == 0 && !hasAnyPrefix(l.code, ")", "}") {
			inImport = imports().MatchString(l.code)
		}
		lines[i].imports = inImport
	}
	return lines
}

func joinTokens(tokens []string, emptyStrings bool) string {
	var b strings.Builder
	for i, token := range tokens {
		if i > 0 && wordStart().MatchString(token) && wordStart().MatchString(tokens[i-1]) {
			b.WriteByte(' ')
		}
		if emptyStrings && len(token) > 1 && hasAnyPrefix(token, `"`, "`") {
			token = `""`
		}
		b.WriteString(token)
	}
	return b.String()
}

// assignOwners goes by indentation, which tells the structure of formatted code in any language.
func assignOwners(lines []codeLine) {
	around := []*codeLine{{indent: -1, declares: true, owner: &declaration{}}}
	start := 0 // of the decorators before the current line
	for i := range lines {
		l := &lines[i]
		continues := hasAnyPrefix(l.code, ")", "]", "}") || l.code == "{"
		ends := l.indent // the lines that are indented this far, or further
		if continues {
			ends++
		}
		for around[len(around)-1].indent >= ends {
			around = around[:len(around)-1]
		}
		outer := around[len(around)-1]
		l.owner = outer.owner
		l.direct = outer.declares
		l.declares = declare(lines[start : i+1])
		goesOn := start < i && (l.indent > lines[start].indent || continues)
		isDecorator := goesOn || hasAnyPrefix(l.code, "@", "#[")
		if l.declares || !isDecorator {
			start = i + 1
		}
		if !continues {
			around = append(around, l)
		}
	}
}

// declare reports whether the last line declares something, and if so makes that the owner of them all.
func declare(lines []codeLine) bool {
	last := lines[len(lines)-1]
	m := declares().FindStringSubmatch(joinTokens(last.tokens, false))
	if m == nil || !declares().MatchString(last.code) { // the word may be in a string
		return false
	}
	d := &declaration{names: append(slices.Clip(last.owner.names), strings.Join(m[1:], "")), parent: last.owner}
	for i := range lines {
		lines[i].owner = d
		d.isTest = d.isTest || marksTest().MatchString(lines[i].code)
	}
	d.inTest = d.isTest || d.parent.inTest
	for holder := d; d.isTest && holder != nil; holder = holder.parent {
		holder.holdsTest = true
	}
	return true
}

// words returns what no formatter changes of a line: its tokens but for brackets and separators, each after a space.
func (l codeLine) words() string {
	var b strings.Builder
	for _, token := range l.tokens {
		if !strings.ContainsAny(token[:1], `()[]{},;\`) {
			b.WriteString(" " + token)
		}
	}
	return b.String()
}
