package score

import "math"

const (
	z     = 1.959964 // for 95% intervals
	alpha = 0.05
)

// wilson returns the 95% interval of a share, given k of n.
func wilson(k, n int) (low, high float64) {
	if n == 0 {
		return 0, 1
	}
	p, size := float64(k)/float64(n), float64(n)
	centre, half := p+z*z/(2*size), z*math.Sqrt(p*(1-p)/size+z*z/(4*size*size))
	return max(0, (centre-half)/(1+z*z/size)), min(1, (centre+half)/(1+z*z/size))
}

// signTest returns the two-sided chance that a fair coin splits as unevenly as wins and losses.
// On tasks that only one of two arms solved, it is McNemar's exact test.
func signTest(wins, losses int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	n, tail := wins+losses, 0.0
	for k := range min(wins, losses) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(1, 2*tail)
}

// leastLead returns the low end of the 95% interval of the difference between two shares
// of the same n tasks, by the adjusted Wald method of Bonett and Price.
func leastLead(wins, losses, n int) float64 {
	size := float64(n + 2)
	won, lost := float64(wins+1)/size, float64(losses+1)/size
	return won - lost - z*math.Sqrt((won+lost-(won-lost)*(won-lost))/size)
}
