#pragma once

#include <graft/capabilities/map.hpp>
#include <graft/plugin/offer.hpp>

namespace graft::plugin {

/// Offers a capability that has a `formula` by way of the backend's own Map.
template <class C, class MapImplementation>
class AsMap : public Implements<C> {
 public:
  template <class B>
  static Support supports(const Problem<C>& problem, const B& backend) {
    return support_of<MapImplementation>(as_map(problem), backend);
  }

  template <class B>
  AsMap(const Problem<C>& problem, B& backend)
      : map_(prepared<MapImplementation>(as_map(problem), backend)) {}

  std::size_t workspace_bytes() const
    requires requires(const MapImplementation& map) { map.workspace_bytes(); }
  {
    return map_.workspace_bytes();
  }

  void run(const Call& call) const { map_.run(call); }

 private:
  static Problem<Map> as_map(const Problem<C>& problem) {
    return {formula_program<C>(problem.operands[0].dtype), problem.operands};
  }

  MapImplementation map_;
};

}  // namespace graft::plugin
