package input

import (
	"cmp"
	"strings"
	"testing"

	"bungyo/internal/event"
	"bungyo/internal/repo/source"
)

func TestOnlyArgumentsAreReplaced(t *testing.T) {
	const same = ""
	for _, tt := range []struct{ body, want string }{
		{"Put $1 in $2, not $3. $ARGUMENTS!", `Put a in b c, not d. a "b c" d e f!`},
		{"From $0 to $1", "From a to b c"},
		{"From $ARGUMENTS[0] to $1, $ARGUMENTS[9] $9", "From a to b c, $ARGUMENTS[9] $9"},
		{"$1を直す。", "aを直す。"},
		{"It costs $1.50, $1,000, $2M, $10, $1 per call, $2/month, $0.02 or $5.", same},
		{"$ARGUMENTS_FILE $HOME $$ ${1}", same},
		{`\$1 \\$1 \$HOME \$ARGUMENTS \$1.00`, `$1 \\a \$HOME $ARGUMENTS $1.00`},
		{"Run awk '{print $0}' $1", "Run awk '{print $0}' a"},
		{"`gh pr diff $1 | awk -F',' -v x=$2 '$2 > 1' | grep '$1'`", "`gh pr diff a | awk -F',' -v x=b c '$2 > 1' | grep 'a'`"},
		{"perl -pe 's/(x)/$1/' and sh -c 'echo $0'", same},
		{"```bash\nf() {\n  echo \"$1\"\n}\ng() { echo $2; }\nf $1\n```", "```bash\nf() {\n  echo \"$1\"\n}\ng() { echo $2; }\nf a\n```"},
		{"```sh\n# x\n#!/bin/sh\necho $0 $1\n```\nFor $1", "```sh\n# x\n#!/bin/sh\necho $0 $1\n```\nFor a"},
		{"```sql\nLIMIT $2\n```\n`WHERE id = $1` `s.replace(/(x)/, '$1')`", same},
		{"```js\nrun('$ARGUMENTS')\n```", "```js\nrun('a \"b c\" d e f')\n```"},
		{"${CLAUDE_SESSION_ID}.log ${CLAUDE_PLUGIN_ROOT}", "s1.log ${CLAUDE_PLUGIN_ROOT}"},
	} {
		got := substitute(source.Skill{Body: tt.body}, `a "b c" d e f`, map[string]string{"CLAUDE_SESSION_ID": "s1"})
		if want := cmp.Or(tt.want, tt.body); got != want {
			t.Errorf("%q becomes %q, want %q", tt.body, got, want)
		}
	}
}

type userSkills []source.Skill

func (s userSkills) CustomCommands() []Command { return CustomCommands(s) }

func TestCommandsAreCalledAsInTheirTools(t *testing.T) {
	skills := userSkills{
		{Name: "pr", Aliases: []string{"prompts:pr"}, IsCodexPrompt: true, ForUser: true, Body: "$TITLE for $$5 in $HOME"},
		{Name: "fix", Arguments: []string{"issue", "branch"}, ForUser: true, Body: "Fix $issue on [$branch] $issues"},
		{Name: "apps:web:deploy", Aliases: []string{"apps:web:deploy"}, ForUser: true, Body: "Deploy $ARGUMENTS"},
		{Name: "がいど", ForUser: true, Body: "Guide"},
	}
	for line, want := range map[string]string{
		`/prompts:pr TITLE="A b"`:  "A b for $5 in $HOME",
		"/fix 12":                  "Fix 12 on [] $issues",
		"/apps/web:deploy /fix 12": "Deploy 12|Fix 12 on [] $issues",
		"／か\u3099いと\u3099":         "Guide",
	} {
		in, _, err := Expand(AsRequest(Input{Text: line}, skills), skills, nil)
		if got := strings.ReplaceAll(in.Text, event.CommandHeading, "|"); err != nil || got != line+"|"+want {
			t.Errorf("%s becomes %q, %v; want %q", line, got, err, want)
		}
	}
}
