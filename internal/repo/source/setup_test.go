package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string]string{
		"fix @a.go:3-9, then (@b.go#F).":       "[[a.go:3-9] [b.go#F]]",
		`read @"設計 メモ.md" and @my\ notes.md`:   "[[設計 メモ.md] [my notes.md]]",
		"この@a.goと＠b.goを直して":                    "[[a.goと a.go] [b.goを直して b.go]]",
		"@docs/設計.md、よろしく":                     "[[docs/設計.md]]",
		"@設計.mdを見て":                            "[[設計.mdを見て 設計.md]]",
		"@a.md" + strings.Repeat("長", 100):     "[[a.md]]",
		"**@a.md**,@b.md's":                    "[[a.md] [b.md's b.md]]",
		"dev@example.com @ noon x/@types/y.ts": "[]",

		"A stray ` then @a.md\n```sh\n@no\n```\n`@no` ``x ` @no`` @b.md.\n~~~\n@no\n~~~\n@c.md": "[[a.md] [b.md] [c.md]]",
	} {
		var got [][]string
		for _, m := range Mentions(text) {
			got = append(got, m.Spellings)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("Mentions(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestOnlyAMissingFileIsReported(t *testing.T) {
	exists := func(dir string) bool { return dir == "src" || dir == "types" }
	for want, texts := range map[bool][]string{
		true: {"@gone.py", "@docs/r.mdを参照", "@src/gone", "@src/gone.js", "@./x", "@gone.go:3-9", `"@src/gone.md"`},
		false: {
			"@click.argument('f')", "@app.route('/a.html')", "@pytest.fixture", "@name.setter", "@Override", "@open(a.py)",
			"@types/node", "@babel/core@7.1.0", "@solana/web3.js", "from '@/ui/Button.tsx'", "山田@example.co.jp", "@alice.",
		},
	} {
		for _, text := range texts {
			if got := Mentions(text)[0].NamesFile(exists); got != want {
				t.Errorf("%s names a file: %v, want %v", text, got, want)
			}
		}
	}
}

// setUpOf opens home/src/app, with the user's own files.
func setUpOf(t *testing.T, files tree) (f *Files, top string) {
	top = machine(t, files)
	f = open(top, "home/src/app")
	f.opts.Checkout = f.opts.Dir
	f.opts.UserDir = filepath.Join(top, "home/.config/bungyo")
	return f, top
}

func instructionsOf(t *testing.T, f *Files) (text string) {
	files, err := f.Conventions(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		text += file.Text + "\n"
	}
	return text
}

func TestInstructionsAreReadAsTheirToolsReadThem(t *testing.T) {
	for name, tt := range map[string]struct {
		files         tree
		want, ignored []string
	}{
		"imports in Japanese and in Markdown": {
			files: tree{
				"home/src/app/AGENTS.md": "規則は@docs/r.mdを参照。（＠b.md）**@c.md#top** 詳細は@docs/none.mdへ。\n@GONE\n@alice uses @types/node",
				"home/src/app/docs/r.md": "YES-1", "home/src/app/b.md": "YES-2", "home/src/app/c.md": "YES-3",
			},
			want: []string{"YES-1", "YES-2", "YES-3"}, ignored: []string{"@docs/none.md", "@GONE"},
		},
		"directories above": {
			files: tree{
				"home/CLAUDE.md": "YES-1", "home/src/CLAUDE.md": "YES-2 @~/mine.md", "home/mine.md": "YES-3", "home/src/AGENTS.md": "NO-",
				"home/src/.claude/rules/r.md": "YES-4", "home/src/CLAUDE.local.md": "YES-5", "home/src/app/CLAUDE.md": "YES-6",
			},
			want: []string{"YES-1", "YES-2", "YES-3", "YES-4", "YES-5", "YES-6"},
		},
		"an outer repository imports nothing from outside it": {
			files: tree{
				"home/src/.git/HEAD": "", "home/src/CLAUDE.md": "YES-1 @~/mine.md", "home/src/CLAUDE.local.md": "-> ../mine.md",
				"home/mine.md": "NO-", "home/src/app/a": "",
			},
			want: []string{"YES-1"}, ignored: []string{"@~/mine.md", "CLAUDE.local.md"},
		},
		"a CLAUDE.local.md that git does not ignore is the repository's": {
			files:   tree{"home/src/app/CLAUDE.local.md": "@~/mine.md", "home/mine.md": "NO-"},
			ignored: []string{"cannot import from outside"},
		},
		"comments and excludes": {
			files: tree{
				"home/src/CLAUDE.md": "NO-", "home/src/app/.claude/settings.local.json": `{"claudeMdExcludes": ["**/src/CLAUDE.md"]}`,
				"home/src/app/CLAUDE.md": "a\r<!-- NO-\n@old.md -->\nYES-1\n```\n<!-- YES-2 -->\n```", "home/src/app/old.md": "NO-",
			},
			want: []string{"YES-1", "YES-2"}, ignored: []string{"claudeMdExcludes"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := setUpOf(t, tt.files)
			text := instructionsOf(t, f)
			got := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !strings.HasPrefix(word, "YES-") })
			if !slices.Equal(got, tt.want) || strings.Contains(text, "NO-") {
				t.Errorf("the instructions are:\n%s\nwant %v", text, tt.want)
			}
			ignored := f.SetUp(t.Context()).Ignored
			if !slices.EqualFunc(ignored, tt.ignored, strings.Contains) {
				t.Errorf("ignored %q, want %q", ignored, tt.ignored)
			}
		})
	}
}

func TestTheUserDecidesWhatARepositoryMayImport(t *testing.T) {
	f, top := setUpOf(t, tree{
		"home/src/app/CLAUDE.local.md": "@~/mine.md @~/data.txt", "home/mine.md": "YES-mine", "home/data.txt": "NO-",
		"home/src/app/CLAUDE.md": "@~/team/a.md", "home/team/a.md": "YES-opened",
		"home/src/app/.claude/rules/shared": "-> @/home/team/rules", "home/team/rules/r.md": "YES-linked",
		"home/src/CLAUDE.md": "NO-",
	})
	f.opts.List = func(context.Context) ([]string, error) { return []string{"CLAUDE.md"}, nil }
	f.opts.Extra = func(path string) bool { return strings.HasPrefix(path, top+"/home/team") }
	if err := os.Chmod(top+"/home/src", 0o777); err != nil {
		t.Fatal(err)
	}
	if text := instructionsOf(t, f); strings.Count(text, "YES-") != 3 || strings.Contains(text, "NO-") {
		t.Errorf("the instructions are:\n%s\nwant those that the user owns or has opened", text)
	}
}

func TestSkillsAreFoundWhereTheirToolsFindThem(t *testing.T) {
	const app = "home/src/app/"
	f, top := setUpOf(t, tree{
		"home/.claude/skills/pdf/SKILL.md": "---\nname: PDF Tools\ndescription: Fills\nwhen_to_use: for forms\n---\n" +
			"${CLAUDE_SKILL_DIR}/x",
		app + ".claude/skills/back/test/SKILL.md":       "back",
		app + ".claude/skills/front/test/SKILL.md":      "front",
		app + ".claude/skills/deploy/SKILL.md":          "---\ndisable-model-invocation: Yes\n---\nroot",
		app + ".codex/skills/ship/SKILL.md":             "ship",
		app + ".codex/skills/ship/agents/openai.yaml":   "policy:\n  allow_implicit_invocation: false\n",
		app + ".agents/skills/か\u3099いと\u3099/SKILL.md": "guide",
		app + "apps/web/.claude/skills/deploy/SKILL.md": "web ${CLAUDE_SKILL_DIR}/go.sh ${CLAUDE_PROJECT_DIR}/a",
		app + "apps/web/.agents/skills/lint/SKILL.md":   "lint",
	})
	setUp := f.SetUp(t.Context())
	var told []string
	for _, s := range setUp.Skills {
		if s.ForModel {
			told = append(told, s.Name)
		}
	}
	if want := "pdf-tools test front:test がいど apps:web:deploy lint"; strings.Join(told, " ") != want || setUp.Ignored != nil {
		t.Errorf("the model is told of %v, want %s; ignored: %v", told, want, setUp.Ignored)
	}
	if got := setUp.Skills[0].Description; got != "Fills for forms" {
		t.Errorf("the description is %q", got)
	}
	for name, want := range map[string]string{
		"pdf": top + "/home/.claude/skills/pdf/x", "back:test": "back", "deploy": "root", "ship": "ship", "がいど": "guide",
		"apps:web:deploy": "web apps/web/.claude/skills/deploy/go.sh ./a",
	} {
		if got, err := f.Resolve(t.Context(), "skill:"+name); err != nil || !strings.HasSuffix(got[0].Text, want) {
			t.Errorf("skill:%s = %v, %v; want %q", name, got, err, want)
		}
	}
}
