// Package publicapi tests what other modules can import: that it works, and stays as testdata/api.txt lists it.
package publicapi
