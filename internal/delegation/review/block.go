package review

import (
	"fmt"
	"strings"

	"bungyo/internal/base/lazy"
)

const fence = "~~~"

// longAddition matches added lines that are enough in a row for a block to be shorter than their plus signs.
var longAddition = lazy.Regexp(`(?m)(?:^\+.*\n){16,}`)

// WithBlocks writes each long run of added lines as one block, for a model. A plus
// sign costs a token on each line, which is nearly a tenth of the price of new code.
func WithBlocks(page string) string {
	return longAddition().ReplaceAllStringFunc(page, func(run string) string {
		if strings.Contains(run, fence) { // it could pass for the end of the block
			return run
		}
		lines := strings.ReplaceAll(run[1:], "\n+", "\n")
		return fmt.Sprintf("[%d added lines]\n%s\n%s%[2]s\n", strings.Count(run, "\n"), fence, lines)
	})
}
