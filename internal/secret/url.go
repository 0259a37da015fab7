package secret

import (
	"strings"

	"bungyo/internal/base/lazy"
)

var (
	// A URL ends at a space, at the next one of a list such as GOPROXY, or at a closing XML tag.
	urlEnd = lazy.Regexp(`\s|[,|]\w+://|</`)
	// scopedPath is a URL after its scheme, whose first at sign starts the name of an npm scope.
	scopedPath = lazy.Regexp(`^[\w.-]+(?::\d+)?(?:/[^@]*)?/@[^@]*$`)
)

// WithoutURLCredentials removes the user and the password from each URL in a text. A password may hold
// slashes and at signs, as people write it, so all goes up to the last at sign.
func WithoutURLCredentials(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "://")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		address := rest
		if end := urlEnd().FindStringIndex(rest); end != nil {
			address = rest[:end[0]]
		}
		text = rest[len(address):]
		if !scopedPath().MatchString(address) {
			address = address[strings.LastIndexByte(address, '@')+1:]
		}
		out.WriteString("://" + address)
	}
}
