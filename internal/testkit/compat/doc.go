// Package compat holds files that earlier versions wrote, and tests that this one still
// opens them and decides as they did.
//
// Each folder of testdata is one set, and is never changed once it is released. When a stored
// format gets a new version, or there is a new recipe or decoder, add its case to record_test.go
// and run `make fixtures SET=NAME`, which writes a new set beside the old ones.
package compat
