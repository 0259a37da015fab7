package ascii

import (
	"strings"
	"testing"
)

func TestEveryByteIsInItsClasses(t *testing.T) {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, tt := range []struct {
		name        string
		is          func(byte) bool
		members     string
		beyondASCII bool
	}{
		{"IsDigit", IsDigit, digits, false},
		{"IsLower", IsLower, lower, false},
		{"IsUpper", IsUpper, upper, false},
		{"IsAlphanumeric", IsAlphanumeric, digits + lower + upper, false},
		{"InWord", InWord, digits + lower + upper + "_", true},
		{"InIdentifier", InIdentifier, digits + lower + upper + "_$", true},
	} {
		for c := range 256 {
			want := strings.IndexByte(tt.members, byte(c)) >= 0
			if c > 127 {
				want = tt.beyondASCII
			}
			if got := tt.is(byte(c)); got != want {
				t.Errorf("%s(%#x) = %v, want %v", tt.name, c, got, want)
			}
		}
	}
}
