// Package e2e holds the tests that drive the real binary, through the real SDKs,
// against scripted models on loopback.
package e2e
