// Package endtoend tests the edgeruled program against real brokers on loopback.
// The tests under the build tag soak are the long ones: see docs/controller.md.
package endtoend
