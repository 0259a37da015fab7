package cli

import "testing"

func TestQuantity(t *testing.T) {
	const refused = -1
	for given, want := range map[string]int{
		"0": 0, "50,000": 50_000, "50K": 50_000, "1.1M": 1_100_000, "80%": 80,
		"-1": refused, "0.8": refused, "3M": refused, "NaN": refused, "inf": refused, "k": refused, "": refused,
	} {
		got := refused
		if err := (quantity{&got, 2e6}).Set(given); got != want || (err != nil) != (want == refused) {
			t.Errorf("Set(%q) gave %d, %v, want %d", given, got, err, want)
		}
	}
}
