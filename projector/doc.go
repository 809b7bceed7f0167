// A set is built once and then projects without allocating. Its limits can change between calls, and a
// result never depends on earlier calls. A set is not safe for concurrent use.
package projector
