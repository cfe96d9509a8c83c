/**
 * Coding agents start each command in a new process group, which is orphaned if the agent dies first. So a tree is
 * known by a random mark in this variable, which every process in it inherits.
 */
export const TREE_VARIABLE = "ROOST_TREE";

/**
 * Defines `end_trees GROUPS MARKS`, which ends those process groups, the processes that bear one of the marks, and
 * their descendants. It is shell so that it can run after Roost has died, and on another machine.
 */
export const END_TREES = `
marked() {
  [ -n "$1" ] && ps axeww -o pid= -o ppid= -o stat= -o command= | awk -v marks="$1" '
    BEGIN { count = split(marks, mark, " ") }
    $3 !~ /^Z/ {
      parent[$1] = $2
      for (i = 1; i <= count; i++) if (index($0, "${TREE_VARIABLE}=" mark[i])) found[$1] = 1
    }
    END {
      do {
        grew = 0
        for (pid in parent) if (!(pid in found) && (parent[pid] in found)) found[pid] = grew = 1
      } while (grew)
      for (pid in found) print pid
    }'
}
any_alive() {
  for target; do kill -0 $target && return; done
  false
}
end_trees() {
  targets="$1 $(marked "$2")"
  kill -TERM $targets
  for tenth in 1 2 3 4 5 6 7 8 9 10; do any_alive $targets && sleep 0.1; done
  kill -KILL $targets $(marked "$2")
} 2>/dev/null`;
