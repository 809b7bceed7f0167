// Package manual tests the README and docs/: their links, and their commands.
package manual
