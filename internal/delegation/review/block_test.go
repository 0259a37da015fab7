package review

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestBlocksDetermineTheAddedLines(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	block := regexp.MustCompile(`(?ms)^\[\d+ added lines\]\n~~~\n(.*?)^~~~\n`)
	content := []string{"code", "", "+plus", "-minus", " space", "=== a (added)", "@@ -1 +1 @@", "[3 added lines]"}
	blocks := 0
	for range 200 {
		var page strings.Builder
		for range 1 + random.IntN(5) {
			for range random.IntN(40) {
				line := content[random.IntN(len(content))]
				if random.IntN(100) == 0 {
					line = "~~~"
				}
				page.WriteString("+" + line + "\n")
			}
			page.WriteString(" context\n")
		}
		restored := block.ReplaceAllStringFunc(WithBlocks(page.String()), func(written string) (lines string) {
			blocks++
			for line := range strings.Lines(block.FindStringSubmatch(written)[1]) {
				lines += "+" + line
			}
			return lines
		})
		if restored != page.String() {
			t.Fatalf("the page\n%s\nreads back as\n%s", page.String(), restored)
		}
	}
	if blocks == 0 {
		t.Error("no run of lines became a block")
	}
}
