import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.*;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.*;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;

/**
 * Reads from a logical plan the [table, path] pairs that each output and each of its fields is
 * computed from. Calcite's own getColumnOrigins knows no fields, and gives up on watermarks,
 * windows, temporal joins, UNNEST and patterns.
 */
class Origins {
  /** The origins of a value apart from its fields, and its fields past any array or map. */
  record Value(Set<List<String>> own, List<Value> fields) {
    Set<List<String>> all() {
      Set<List<String>> found = new HashSet<>(own);
      fields.forEach(field -> found.addAll(field.all()));
      return found;
    }
  }

  /** A row that a correlated subquery may refer to. */
  private record Outer(Set<CorrelationId> ids, List<String> names, List<Value> row) {}

  private final Deque<Outer> outers = new ArrayDeque<>();
  private final boolean isNarrow;

  /**
   * A field of a computed ROW, as in COALESCE(r, s).f, comes from r.f and s.f if read narrowly, and
   * otherwise from all of r and s. A ROW that is passed on, or built with names, is read one way.
   */
  Origins(boolean isNarrow) {
    this.isNarrow = isNarrow;
  }

  List<Value> of(RelNode node) {
    List<Value> result = new ArrayList<>();
    List<RelDataTypeField> columns = node.getRowType().getFieldList();
    if (node instanceof TableScan scan) {
      String table = scan.getTable().getQualifiedName().get(2);
      columns.forEach(column -> result.add(stored(table, column.getName(), column.getType())));
    } else if (node instanceof Values) {
      columns.forEach(column -> result.add(computed(column.getType(), List.of())));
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
      var rows = node.getInputs().stream().map(this::of).toList();
      for (var column : columns) {
        var branches = rows.stream().map(row -> row.get(column.getIndex())).toList();
        result.add(merged(column.getType(), branches));
      }
    } else if (node instanceof Aggregate aggregate) {
      var row = of(aggregate.getInput());
      aggregate.getGroupSet().forEach(key -> result.add(row.get(key)));
      for (AggregateCall call : aggregate.getAggCallList()) {
        List<Integer> used = new ArrayList<>(call.getArgList());
        used.addAll(call.getCollation().getKeys());
        if (call.hasFilter()) used.add(call.filterArg);
        result.add(computed(call.getType(), used.stream().map(row::get).toList()));
      }
    } else if (node instanceof Uncollect unnest) {
      result.addAll(elements(unnest));
    } else if (node instanceof TableFunctionScan scan) {
      boolean isWindow = !scan.getInputs().isEmpty();
      result.addAll(isWindow ? of(scan.getInput(0)) : List.of());
      Value added = isWindow ? time(scan, result) : of(scan.getCall(), List.of());
      while (result.size() < columns.size()) {
        result.add(filled(columns.get(result.size()).getType(), added.all()));
      }
    } else if (node instanceof Match match) {
      var row = of(match.getInput());
      var inputs = match.getInput().getRowType().getFieldNames();
      for (var key : columns.subList(0, match.getPartitionKeys().cardinality())) {
        result.add(row.get(inputs.indexOf(key.getName())));
      }
      for (RexNode measure : match.getMeasures().values()) {
        List<Value> used = new ArrayList<>(List.of(of(measure, row)));
        if (measure.toString().contains("MATCH_ROWTIME()")) {
          used.add(row.get(match.getOrderKeys().getKeys().get(0)));
        }
        result.add(merged(measure.getType(), used));
      }
    } else if (node instanceof Filter
        || node instanceof Sort
        || node instanceof Minus
        || node instanceof Snapshot
        || node instanceof WatermarkAssigner) {
      result.addAll(of(node.getInput(0)));
    }
    if (result.size() != columns.size()) {
      throw new IllegalStateException("cannot read " + node.explain());
    }
    return result;
  }

  private Value of(RexNode expression, List<Value> row) {
    if (expression instanceof RexInputRef column) return row.get(column.getIndex());
    if (expression instanceof RexLiteral) return computed(expression.getType(), List.of());
    if (expression instanceof RexFieldAccess access) {
      List<Value> fields =
          access.getReferenceExpr() instanceof RexCorrelVariable variable
              ? correlated(variable)
              : of(access.getReferenceExpr(), row).fields;
      return fields.get(access.getField().getIndex());
    }
    if (!(expression instanceof RexCall call)) {
      throw new IllegalStateException("cannot read " + expression);
    }
    if (call.isA(SqlKind.CAST) && call.getOperands().get(0) instanceof RexCall inner) {
      if (inner.isA(SqlKind.ROW) && call.getType().isStruct()) {
        return of(inner.clone(call.getType(), inner.getOperands()), row);
      }
    }
    List<Value> used = new ArrayList<>();
    call.getOperands().forEach(operand -> used.add(of(operand, row)));
    if (call.isA(SqlKind.ROW)) {
      var built = new Value(Set.of(), used);
      boolean hasNames = !call.getType().getFieldNames().get(0).equals("EXPR$0");
      return hasNames ? built : computed(call.getType(), List.of(built));
    }
    if (call instanceof RexOver over) {
      over.getWindow().partitionKeys.forEach(key -> used.add(of(key, row)));
      over.getWindow().orderKeys.forEach(key -> used.add(of(key.left, row)));
    } else if (call instanceof RexSubQuery query && !call.isA(SqlKind.EXISTS)) {
      used.addAll(of(query.rel));
    }
    return passesOn(call) ? merged(call.getType(), used) : computed(call.getType(), used);
  }

  /** Whether a call only picks an element, or is a cast that keeps the names of the fields. */
  private static boolean passesOn(RexCall call) {
    if (call.isA(SqlKind.CAST)) {
      return names(call.getType()).equals(names(call.getOperands().get(0).getType()));
    }
    return call.getOperator().getName().equals("ITEM")
        && call.getOperands().get(1) instanceof RexLiteral;
  }

  /** The columns of an UNNEST: a map's key and value, or an element or its fields; a position. */
  private List<Value> elements(Uncollect unnest) {
    Value whole = of(unnest.getInput()).get(0);
    RelDataType type = unnest.getInput().getRowType().getFieldList().get(0).getType();
    var apart = new Value(isNarrow ? whole.own : whole.all(), List.of());
    List<Value> result = new ArrayList<>();
    if (type.getKeyType() != null) {
      result.addAll(List.of(filled(type.getKeyType(), apart.own), whole));
    } else {
      result.addAll(type.getComponentType().isStruct() ? whole.fields : List.of(whole));
    }
    if (unnest.withOrdinality) result.add(apart);
    return result;
  }

  /** The column that a window function's DESCRIPTOR names. */
  private Value time(TableFunctionScan window, List<Value> row) {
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

  private static Outer outer(Set<CorrelationId> ids, RelNode input, List<Value> row) {
    return new Outer(ids, input.getRowType().getFieldNames(), row);
  }

  /** A projection does not always list its variables, so the row's names decide then. */
  private List<Value> correlated(RexCorrelVariable variable) {
    var names = variable.getType().getFieldNames();
    return outers.stream()
        .filter(outer -> outer.ids.contains(variable.id))
        .findFirst()
        .or(() -> outers.stream().filter(outer -> outer.names.equals(names)).findFirst())
        .orElseThrow()
        .row;
  }

  private static Value stored(String table, String path, RelDataType type) {
    var fields = fields(type).stream().map(f -> stored(table, path + "." + f.getName(), f.getType()));
    return new Value(Set.of(List.of(table, path)), fields.toList());
  }

  private Value computed(RelDataType type, List<Value> used) {
    return isNarrow ? merged(type, used) : filled(type, new Value(Set.of(), used).all());
  }

  /** Joins values field by field. One of another shape, such as a condition, joins every field. */
  private static Value merged(RelDataType type, List<Value> values) {
    var fields = fields(type);
    var shaped =
        values.stream()
            .map(v -> v.fields.size() == fields.size() ? v : filled(type, v.all()))
            .toList();
    Set<List<String>> own = new HashSet<>();
    shaped.forEach(value -> own.addAll(value.own));
    return new Value(
        own,
        IntStream.range(0, fields.size())
            .mapToObj(
                i ->
                    merged(
                        fields.get(i).getType(),
                        shaped.stream().map(value -> value.fields.get(i)).toList()))
            .toList());
  }

  private static Value filled(RelDataType type, Set<List<String>> origins) {
    return new Value(origins, fields(type).stream().map(f -> filled(f.getType(), origins)).toList());
  }

  private static List<Object> names(RelDataType type) {
    return fields(type).stream().<Object>map(f -> List.of(f.getName(), names(f.getType()))).toList();
  }

  /** The fields that continue a path: a ROW's, or those of an element or of a map's value. */
  private static List<RelDataTypeField> fields(RelDataType type) {
    if (type.getComponentType() != null) return fields(type.getComponentType());
    if (type.getValueType() != null) return fields(type.getValueType());
    return type.isStruct() ? type.getFieldList() : List.of();
  }
}
