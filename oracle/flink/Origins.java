import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.*;
import org.apache.calcite.rex.*;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;

/**
 * Reads from a logical plan the [table, column] pairs that each output is computed from. Calcite's
 * own getColumnOrigins gives up on watermarks, windows, temporal joins, UNNEST and patterns.
 */
class Origins {
  /** A row that a correlated subquery may refer to. */
  private record Outer(Set<CorrelationId> ids, List<String> names, List<Set<List<String>>> row) {}

  private final Deque<Outer> outers = new ArrayDeque<>();

  List<Set<List<String>>> of(RelNode node) {
    List<Set<List<String>>> result = new ArrayList<>();
    List<String> names = node.getRowType().getFieldNames();
    if (node instanceof TableScan scan) {
      List<String> path = scan.getTable().getQualifiedName();
      names.forEach(name -> result.add(Set.of(List.of(path.get(2), name))));
    } else if (node instanceof Values) {
      names.forEach(name -> result.add(Set.of()));
    } else if (node instanceof Project project) {
      var row = of(project.getInput());
      outers.push(outer(project.getVariablesSet(), project.getInput(), row));
      project.getProjects().forEach(expression -> result.add(of(expression, row)));
      outers.pop();
    } else if (node instanceof Correlate correlate) {
      var left = of(correlate.getLeft());
      outers.push(outer(correlate.getVariablesSet(), correlate.getLeft(), left));
      result.addAll(left);
      result.addAll(of(correlate.getRight()));
      outers.pop();
    } else if (node instanceof Join join) {
      join.getInputs().forEach(side -> result.addAll(of(side)));
    } else if (node instanceof Union || node instanceof Intersect) {
      names.forEach(name -> result.add(new HashSet<>()));
      for (RelNode side : node.getInputs()) {
        var row = of(side);
        for (int i = 0; i < row.size(); i++) result.get(i).addAll(row.get(i));
      }
    } else if (node instanceof Aggregate aggregate) {
      var row = of(aggregate.getInput());
      aggregate.getGroupSet().forEach(key -> result.add(row.get(key)));
      for (AggregateCall call : aggregate.getAggCallList()) {
        Set<List<String>> found = new HashSet<>();
        call.getArgList().forEach(argument -> found.addAll(row.get(argument)));
        call.getCollation().getKeys().forEach(key -> found.addAll(row.get(key)));
        if (call.hasFilter()) found.addAll(row.get(call.filterArg));
        result.add(found);
      }
    } else if (node instanceof Uncollect) {
      var array = all(of(node.getInput(0)));
      names.forEach(name -> result.add(array));
    } else if (node instanceof TableFunctionScan scan) {
      result.addAll(scan.getInputs().isEmpty() ? List.of() : of(scan.getInput(0)));
      var added = scan.getInputs().isEmpty() ? of(scan.getCall(), List.of()) : time(scan, result);
      while (result.size() < names.size()) result.add(added);
    } else if (node instanceof Match match) {
      var row = of(match.getInput());
      var inputs = match.getInput().getRowType().getFieldNames();
      for (String key : names.subList(0, match.getPartitionKeys().cardinality())) {
        result.add(row.get(inputs.indexOf(key)));
      }
      for (RexNode measure : match.getMeasures().values()) {
        var found = of(measure, row);
        if (measure.toString().contains("MATCH_ROWTIME()")) {
          found.addAll(row.get(match.getOrderKeys().getKeys().get(0)));
        }
        result.add(found);
      }
    } else if (node instanceof Filter
        || node instanceof Sort
        || node instanceof Minus
        || node instanceof Snapshot
        || node instanceof WatermarkAssigner) {
      result.addAll(of(node.getInput(0)));
    }
    if (result.size() != names.size()) {
      throw new IllegalStateException("cannot read " + node.explain());
    }
    return result;
  }

  private Set<List<String>> of(RexNode expression, List<Set<List<String>>> row) {
    Set<List<String>> found = new HashSet<>();
    if (expression instanceof RexInputRef column) {
      found.addAll(row.get(column.getIndex()));
    } else if (expression instanceof RexFieldAccess access) {
      found.addAll(
          access.getReferenceExpr() instanceof RexCorrelVariable variable
              ? correlated(variable).get(access.getField().getIndex())
              : of(access.getReferenceExpr(), row));
    } else if (expression instanceof RexCall call) {
      call.getOperands().forEach(operand -> found.addAll(of(operand, row)));
      if (call instanceof RexOver over) {
        over.getWindow().partitionKeys.forEach(key -> found.addAll(of(key, row)));
        over.getWindow().orderKeys.forEach(key -> found.addAll(of(key.left, row)));
      } else if (call instanceof RexSubQuery query && call.getKind() != SqlKind.EXISTS) {
        found.addAll(all(of(query.rel)));
      }
    } else if (!(expression instanceof RexLiteral)) {
      throw new IllegalStateException("cannot read " + expression);
    }
    return found;
  }

  /** The origins of the column that a window function's DESCRIPTOR names. */
  private Set<List<String>> time(TableFunctionScan window, List<Set<List<String>>> row) {
    for (RexNode operand : ((RexCall) window.getCall()).getOperands()) {
      if (operand.getKind() == SqlKind.DESCRIPTOR) {
        RexNode column = ((RexCall) operand).getOperands().get(0);
        var names = window.getInput(0).getRowType().getFieldNames();
        return column instanceof RexLiteral name
            ? row.get(names.indexOf(name.getValueAs(String.class)))
            : of(column, row);
      }
    }
    throw new IllegalStateException("cannot read " + window.explain());
  }

  private static Outer outer(Set<CorrelationId> ids, RelNode input, List<Set<List<String>>> row) {
    return new Outer(ids, input.getRowType().getFieldNames(), row);
  }

  /** A projection does not always list its variables, so the row's names decide then. */
  private List<Set<List<String>>> correlated(RexCorrelVariable variable) {
    var names = variable.getType().getFieldNames();
    return outers.stream()
        .filter(outer -> outer.ids.contains(variable.id))
        .findFirst()
        .or(() -> outers.stream().filter(outer -> outer.names.equals(names)).findFirst())
        .orElseThrow()
        .row;
  }

  private static Set<List<String>> all(List<Set<List<String>>> row) {
    Set<List<String>> found = new HashSet<>();
    row.forEach(found::addAll);
    return found;
  }
}
