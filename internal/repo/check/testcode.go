package check

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/ascii"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
)

// A statement is a line of source without layout or comments. A string that spans lines stays in
// the statement where it starts.
type statement struct {
	indent int
	tokens []string
	text   string // the tokens, with a space only between two words
}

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
	slashTokens = lazy.Regexp(
		`// (?:Unordered o|O)utput:.*(?:\n[ \t]*//.*)*|` + slashComment + `|"""(?s:.*?)"""|` + "`[^`]*`|" + doubleQuoted + `|` + singleQuoted + otherToken,
	)
)

func statements(file string, content []byte) []statement {
	tokens, comments := slashTokens(), []string{"//", "/*"}
	switch path.Ext(file) {
	case ".py", ".pyi", ".rb", ".sh", ".bats", "":
		tokens, comments = hashTokens(), []string{"#"}
	case ".rs":
		tokens = rustTokens()
	}
	var all []statement
	for _, token := range tokens.FindAllString("\n"+normalise(content), -1) {
		switch {
		case token[0] == '\n':
			all = append(all, statement{indent: len(token) - 1})
			continue
		case hasAnyPrefix(token, comments...) && !hasAnyPrefix(token, "// Output:", "// Unordered output:"):
			continue
		case token[0] == '\'' && len(token) > 1:
			token = `"` + token[1:len(token)-1] + `"` // formatters change the quotes
		}
		s := &all[len(all)-1]
		s.tokens = append(s.tokens, token)
	}
	for i := range all {
		all[i].text = joinTokens(all[i].tokens)
	}
	return slices.DeleteFunc(all, func(s statement) bool { return len(s.tokens) == 0 })
}

func joinTokens(tokens []string) string {
	var b strings.Builder
	for i, token := range tokens {
		if i > 0 && isWord(token) && isWord(tokens[i-1]) {
			b.WriteByte(' ')
		}
		b.WriteString(token)
	}
	return strings.TrimRight(b.String(), ",;")
}

func isWord(token string) bool { return ascii.InIdentifier(token[0]) }

// A testFile is source divided into its tests, by name. What they share is under "".
type testFile struct {
	names   []string // in order, once for each definition
	parts   map[string][]statement
	imports []string
}

var (
	namedTest = lazy.Regexp(`^func(?:\([^)]*\)| )((?:Test|Example|Fuzz|Benchmark)[\pL\pN_]*)\(|^(?:async )?def (test[\pL\pN_]*)\b` +
		"|^[xf]?(?:it|test)(?:\\.\\w+(?:\\(.*\\))?)*\\(?[\"`]((?:[^\"`\\\\]|\\\\.)+)[\"`]" + `|^TEST(?:_[FP])?\((\w+,\w+)\)|void (test\w*)\(`)
	testMark    = lazy.Regexp(`^(?:#\[(?:\w+::)*(?:test|rstest)\b|@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b)`)
	markedTest  = lazy.Regexp("(?:fn|void|fun) ?([\\pL\\pN_]+|`[^`]+`)[(<]")
	pythonClass = lazy.Regexp(`^class (\w+)`)
	importLine  = lazy.Regexp(
		`^(?:import\b|from[ .].*\bimport\b|(?:pub )?use |package |using |#include|(?:const|let|var)\b.*=require\("[^"]*"\)$)`,
	)
	rustTestOnly = lazy.Regexp(`^#\[cfg\((?:all\()?test\b`)
)

// blockEnd returns the index after the block that starts at i, going by indentation.
func blockEnd(all []statement, i int) int {
	end := i + 1
	for end < len(all) && all[end].indent >= all[i].indent {
		isBracket := strings.ContainsAny(all[end].tokens[0][:1], ")]{}")
		// A row of a table that starts with a bracket is a neighbour, not a continuation.
		isRow := all[end].tokens[0] == "{" && len(all[end].tokens) > 1
		continues := isBracket && !isRow
		if all[end].indent == all[i].indent && !continues {
			break
		}
		end++
	}
	return end
}

func isDecorator(s statement) bool { return hasAnyPrefix(s.text, "@", "#[") }

// declarationAt returns the index of the statement that the decorators from i on belong to.
func declarationAt(all []statement, i int) int {
	for isDecorator(all[i]) && !markedTest().MatchString(all[i].text) && blockEnd(all, i) < len(all) {
		i = blockEnd(all, i)
	}
	return i
}

func parseTests(file string, content []byte) testFile {
	all := statements(file, content)
	if path.Ext(file) == ".rs" && !toolchain.IsTestFile(file) {
		all = rustTestCode(all)
	}
	t := testFile{parts: map[string][]statement{}}
	class := ""
	for i := 0; i < len(all); {
		head := declarationAt(all, i)
		if m := pythonClass().FindStringSubmatch(all[head].text); m != nil && all[head].indent == 0 && path.Ext(file) == ".py" {
			class = m[1] + "."
		} else if all[head].indent == 0 {
			class = ""
		}
		end := head + 1
		switch name := nameOfTest(all[i:end]); {
		case name != "":
			end = blockEnd(all, head)
			t.names = append(t.names, class+name)
			t.parts[class+name] = append(t.parts[class+name], all[i:end]...)
		case importLine().MatchString(all[head].text):
			end = blockEnd(all, head)
			t.imports = append(t.imports, withoutLayout(all[i:end]))
		default:
			t.parts[""] = append(t.parts[""], all[i:end]...)
		}
		i = end
	}
	return t
}

// nameOfTest returns the name of the test that a declaration with its decorators starts, or "".
func nameOfTest(declaration []statement) string {
	patterns := []*regexp.Regexp{namedTest()}
	if slices.ContainsFunc(declaration, func(s statement) bool { return testMark().MatchString(s.text) }) {
		patterns = append(patterns, markedTest())
	}
	for _, re := range patterns {
		if m := re.FindStringSubmatch(declaration[len(declaration)-1].text); m != nil {
			return strings.Join(m[1:], "")
		}
	}
	return ""
}

// rustTestCode keeps the items of a source file that are compiled only for tests.
func rustTestCode(all []statement) []statement {
	var kept []statement
	for i := 0; i < len(all); i++ {
		if rustTestOnly().MatchString(all[i].text) || testMark().MatchString(all[i].text) {
			for i > 0 && isDecorator(all[i-1]) {
				i--
			}
			end := blockEnd(all, declarationAt(all, i))
			kept = append(kept, all[i:end]...)
			i = end - 1
		}
	}
	return kept
}
