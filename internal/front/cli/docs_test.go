package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// faultsIn returns what is wrong with the commands and flags in the words that follow "bungyo".
func faultsIn(root *cobra.Command, words []string) (faults []string) {
	cmd, _, _ := root.Find(words)
	startsWithWord := len(words) > 0 && regexp.MustCompile(`^[a-z]+$`).MatchString(words[0])
	if cmd == root && startsWithWord {
		faults = append(faults, "no command "+words[0])
	}
	cmd.InitDefaultHelpFlag()
	for _, word := range words {
		if word == "--" {
			break
		}
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag && cmd.Flag(name) == nil {
			faults = append(faults, "no flag "+word)
		}
	}
	return faults
}

func hasFlag(cmd *cobra.Command, name string) bool {
	found := cmd.Flag(name) != nil
	for _, sub := range cmd.Commands() {
		found = found || hasFlag(sub, name)
	}
	return found
}

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	root := (&app{}).rootCommand()
	root.InitDefaultCompletionCmd()
	// The manual names these to say that they are refused, or that another program takes them.
	notOurs := regexp.MustCompile(`^(login|model|jinja|enable-auto-tool-choice|tool-call-parser|skip-pkg-install|security-opt)$`)
	commandLine := regexp.MustCompile("(?m)(?:^|`|\\| )bungyo ([^`|#\n]*)")
	code := regexp.MustCompile("(?s)```.*?```|``.*?``|`[^`]+`")
	quoted := regexp.MustCompile(`"[^"]*"|'[^']*'`)
	loneFlag := regexp.MustCompile("^`--([a-z-]*[a-z])[ `]")
	pages, _ := filepath.Glob("../../../docs/*.md")
	checked := 0
	for _, page := range append(pages, "../../../README.md") {
		data, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, span := range code.FindAllString(string(data), -1) {
			if flag := loneFlag.FindStringSubmatch(span); flag != nil && !notOurs.MatchString(flag[1]) && !hasFlag(root, flag[1]) {
				t.Errorf("%s: no command has %s", page, span)
			}
			for _, line := range commandLine.FindAllStringSubmatch(span, -1) {
				checked++
				words := strings.Fields(quoted.ReplaceAllString(line[1], "TEXT"))
				if faults := faultsIn(root, words); faults != nil && !notOurs.MatchString(line[1]) {
					t.Errorf("%s: bungyo %s: %s", page, line[1], strings.Join(faults, ", "))
				}
			}
		}
	}
	if checked == 0 {
		t.Fatal("found no command in the manual")
	}
}
